// One dimension is split in two, both of a size known only at run time.
// RUN: %prints host hexagon-v66
// PRINTS: 10
// PRINTS: 3
// PRINTS: 4

memref.global @data0 : memref<12xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]>
func.func @corner(%t: memref<?xi32>, %rows: index, %columns: index) -> (i32, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %m = memref.expand_shape %t [[0, 1]] output_shape [%rows, %columns] : memref<?xi32> into memref<?x?xi32>
  %x = memref.load %m[%c2, %c1] : memref<?x?xi32>
  %h = memref.dim %m, %c0 : memref<?x?xi32>
  %w = memref.dim %m, %c1 : memref<?x?xi32>
  return %x, %h, %w : i32, index, index
}

func.func @main() {
  %v0 = memref.get_global @data0 : memref<12xi32>
  %v0c = memref.cast %v0 : memref<12xi32> to memref<?xi32>
  %v1 = arith.constant 3 : index
  %v2 = arith.constant 4 : index
  %r3, %r4, %r5 = call @corner(%v0c, %v1, %v2) : (memref<?xi32>, index, index) -> (i32, index, index)
  vector.print %r3 : i32
  vector.print %r4 : index
  vector.print %r5 : index
  return
}
