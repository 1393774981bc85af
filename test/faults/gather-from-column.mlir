// A gather from a column counts in elements of the view, whose stride is not 1.
// RUN: %prints host hexagon-v66
// PRINTS: ( 19, 3, -1, 7 )

memref.global @data0 : memref<5x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12], [13, 14, 15, 16], [17, 18, 19, 20]]>
func.func @pick(%t: memref<5x4xi32>, %ix: vector<4xindex>, %m: vector<4xi1>) -> vector<4xi32> {
  %c0 = arith.constant 0 : index
  %else = arith.constant dense<-1> : vector<4xi32>
  %column = memref.subview %t[0, 2] [5, 1] [1, 1] : memref<5x4xi32> to memref<5xi32, strided<[4], offset: 2>>
  %r = vector.gather %column[%c0] [%ix], %m, %else : memref<5xi32, strided<[4], offset: 2>>, vector<4xindex>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  return %r : vector<4xi32>
}

func.func @main() {
  %v0 = memref.get_global @data0 : memref<5x4xi32>
  %v1 = arith.constant dense<[4, 0, 2, 1]> : vector<4xindex>
  %v2 = arith.constant dense<[true, true, false, true]> : vector<4xi1>
  %r3 = call @pick(%v0, %v1, %v2) : (memref<5x4xi32>, vector<4xindex>, vector<4xi1>) -> (vector<4xi32>)
  vector.print %r3 : vector<4xi32>
  return
}
