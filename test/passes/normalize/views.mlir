// Views are folded into subscripts, and each buffer gets one shape.
// RUN: polyhex-opt %s --fold-views --simplify | FileCheck %s
// RUN: polyhex check %s --target hexagon-v66 --rounds 3
// RUN: polyhex check %s --rounds 3

// CHECK-LABEL: @reversed_column
// CHECK-NOT: memref.{{subview|transpose}}
// CHECK: affine.for %[[I:.*]] = 0 to 8
// CHECK: affine.for %[[J:.*]] = 0 to 3
// CHECK: %[[SCALED:.*]] = arith.muli %[[J]], %c-2 overflow<nsw>
// CHECK: %[[ROW:.*]] = arith.addi %[[SCALED]], %c5 overflow<nsw>
// CHECK: memref.load %arg0[%[[ROW]], %c0, %[[I]]]
func.func @reversed_column(%a: memref<6x1x8xi32>, %b: memref<8x3xi32>) {
  %t = memref.transpose %a (i, j, k) -> (k, i, j) : memref<6x1x8xi32> to memref<8x6x1xi32, strided<[1, 8, 8]>>
  affine.for %i = 0 to 8 {
    %column = memref.subview %t[%i, 5, 0] [1, 3, 1] [1, -2, 1] : memref<8x6x1xi32, strided<[1, 8, 8]>> to memref<3x1xi32, strided<[-16, 8], offset: ?>>
    affine.for %j = 0 to 3 {
      %x = affine.load %column[%j, 0] : memref<3x1xi32, strided<[-16, 8], offset: ?>>
      affine.store %x, %b[%i, %j] : memref<8x3xi32>
    }
  }
  return
}

// The allocation takes the rows that both nests use, and the flat loop is split to keep them.
// CHECK-LABEL: @two_shapes
// CHECK: %[[T:.*]] = memref.alloc() : memref<4x32xi32>
// CHECK-NOT: _shape %[[T]]
// CHECK: memref.store %{{.*}}, %[[T]][%{{.*}}, %{{.*}}]
// CHECK: scf.for %[[I:.*]] = %c0 to %c4
// CHECK-NEXT: scf.for %[[J:.*]] = %c0 to %c32
// CHECK: memref.load %[[T]][%[[I]], %[[J]]]
func.func @two_shapes(%a: memref<32x4xi32>, %b: memref<128xi32>) {
  %flat = memref.alloc() : memref<128xi32>
  %rows = memref.expand_shape %flat [[0, 1, 2]] output_shape [1, 4, 32] : memref<128xi32> into memref<1x4x32xi32>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 32 {
      %x = affine.load %a[%j, %i] : memref<32x4xi32>
      affine.store %x, %rows[0, %i, %j] : memref<1x4x32xi32>
    }
  }
  affine.for %p = 0 to 128 {
    %x = affine.load %flat[%p] : memref<128xi32>
    affine.store %x, %b[%p] : memref<128xi32>
  }
  memref.dealloc %flat : memref<128xi32>
  return
}

// One flat subscript stays within its row. The other runs on into the next, and stays flat.
// CHECK-LABEL: @flat_subscripts
// CHECK: %[[ROWS:.*]] = memref.expand_shape %arg0 {{.*}} into memref<5x32xi8>
// CHECK: memref.load %[[ROWS]][%{{.*}}, %{{.*}}]
// CHECK: affine.load %arg1[%{{.*}} * 32 + %{{.*}} + 3]
func.func @flat_subscripts(%a: memref<160xi8>, %b: memref<160xi8>, %out: memref<4x30xi8>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 30 {
      %x = affine.load %a[%i * 32 + %j + 34] : memref<160xi8>
      %y = affine.load %b[%i * 32 + %j + 3] : memref<160xi8>
      %sum = arith.addi %x, %y : i8
      affine.store %sum, %out[%i, %j] : memref<4x30xi8>
    }
  }
  return
}

// The offset of a reinterpret_cast counts from the buffer's start, not from its source's.
// CHECK-LABEL: @row_pointer
// CHECK-NOT: memref.reinterpret_cast
// CHECK: affine.for %[[I:.*]] = 0 to 4
// CHECK: affine.for %[[J:.*]] = 0 to 16
// CHECK: memref.store %arg1, %arg0[%[[I]], %[[J]]]
func.func @row_pointer(%a: memref<6x20xi16>, %x: i16) {
  %lower = memref.subview %a[2, 0] [4, 20] [1, 1] : memref<6x20xi16> to memref<4x20xi16, strided<[20, 1], offset: 40>>
  affine.for %i = 0 to 4 {
    %start = affine.apply affine_map<(i) -> (20 * i)>(%i)
    %row = memref.reinterpret_cast %lower to offset: [%start], sizes: [16], strides: [1] : memref<4x20xi16, strided<[20, 1], offset: 40>> to memref<16xi16, strided<[1], offset: ?>>
    affine.for %j = 0 to 16 {
      affine.store %x, %row[%j] : memref<16xi16, strided<[1], offset: ?>>
    }
  }
  return
}

// CHECK-LABEL: @run_time_sizes
// CHECK-NOT: memref.{{subview|expand_shape}}
// CHECK: memref.store %{{.*}}, %arg0[%{{.*}}, %{{.*}}]
func.func @run_time_sizes(%a: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %rows = memref.dim %a, %c0 : memref<?x?xi32>
  %width = memref.dim %a, %c1 : memref<?x?xi32>
  %third = arith.divui %width, %c3 : index
  %used = arith.muli %third, %c3 : index
  scf.for %i = %c0 to %rows step %c1 {
    %row = memref.subview %a[%i, 0] [1, %used] [1, 1] : memref<?x?xi32> to memref<?xi32, strided<[1], offset: ?>>
    %parts = memref.expand_shape %row [[0, 1]] output_shape [%c3, %third] : memref<?xi32, strided<[1], offset: ?>> into memref<?x?xi32, strided<[?, 1], offset: ?>>
    %n = memref.dim %parts, %c1 : memref<?x?xi32, strided<[?, 1], offset: ?>>
    scf.for %j = %c0 to %n step %c1 {
      %x = arith.index_cast %j : index to i32
      memref.store %x, %parts[%c1, %j] : memref<?x?xi32, strided<[?, 1], offset: ?>>
    }
  }
  return
}
