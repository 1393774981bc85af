// A table of i4 is read as a vector.
// RUN: %prints host hexagon-v66
// PRINTS: ( 3, -8, -3, 2, 7, -4, 1, 6 )

memref.global @data0 : memref<8xi4> = dense<[3, -8, -3, 2, 7, -4, 1, 6]>
func.func @read(%b: memref<8xi4>) -> vector<8xi32> {
  %c0 = arith.constant 0 : index
  %m = vector.load %b[%c0] : memref<8xi4>, vector<8xi4>
  %r = arith.extsi %m : vector<8xi4> to vector<8xi32>
  return %r : vector<8xi32>
}

func.func @main() {
  %v0 = memref.get_global @data0 : memref<8xi4>
  %r1 = call @read(%v0) : (memref<8xi4>) -> (vector<8xi32>)
  vector.print %r1 : vector<8xi32>
  return
}
