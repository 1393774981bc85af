// Each i1 takes a byte in memory, and a bit in a vector.
// RUN: %prints host hexagon-v66
// PRINTS: ( 1, 1, 1, 1, 1, 1, 1, 1 )

func.func @main() {
  %b = memref.alloc() : memref<8xi1>
  %t = arith.constant true
  %f = arith.constant false
  %c0 = arith.constant 0 : index
  linalg.fill ins(%t : i1) outs(%b : memref<8xi1>)
  %v = vector.transfer_read %b[%c0], %f : memref<8xi1>, vector<8xi1>
  vector.print %v : vector<8xi1>
  return
}
