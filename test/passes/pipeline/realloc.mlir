// RUN: polyhex run %s | FileCheck %s
// RUN: polyhex run %s -O0 | FileCheck %s
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s

// A buffer keeps its first elements as it shrinks and grows, with static sizes or without.
// CHECK:      ( 0, 1, 4, 9 )
// CHECK-NEXT: ( 0, 1, 4, 9 )
// CHECK-NEXT: ( 0, 1 )
func.func @main() {
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %eight = memref.alloc() : memref<8xi32>
  affine.for %i = 0 to 8 {
    %number = arith.index_cast %i : index to i32
    %square = arith.muli %number, %number : i32
    affine.store %square, %eight[%i] : memref<8xi32>
  }
  %four = memref.realloc %eight : memref<8xi32> to memref<4xi32>
  %shrunk = vector.load %four[%zero] : memref<4xi32>, vector<4xi32>
  vector.print %shrunk : vector<4xi32>
  %many = memref.realloc %four : memref<4xi32> to memref<1000xi32>
  %grown = vector.load %many[%zero] : memref<1000xi32>, vector<4xi32>
  vector.print %grown : vector<4xi32>
  %few = memref.realloc %many(%two) : memref<1000xi32> to memref<?xi32>
  %left = vector.load %few[%zero] : memref<?xi32>, vector<2xi32>
  vector.print %left : vector<2xi32>
  memref.dealloc %few : memref<?xi32>
  return
}
