// RUN: polyhex-opt %s --simplify=target=hexagon-v66 | FileCheck %s

// CHECK-LABEL: @at_target_width
// CHECK-NEXT:    %[[ONE:.*]] = arith.constant 1 : index
// CHECK-NEXT:    return %[[ONE]]
func.func @at_target_width() -> index {
  %all = arith.constant 0xffffffff : index
  %c31 = arith.constant 31 : index
  %top = arith.shrui %all, %c31 : index
  return %top : index
}

// CHECK-LABEL: @known_sizes
// CHECK:         memref.subview %{{.*}}[%{{.*}}] [8] [1] : memref<64xi8> to memref<8xi8, strided<[1], offset: ?>>
// CHECK-NOT:     scf.if
// CHECK:         memref.store
func.func @known_sizes(%m: memref<64xi8>, %first: index, %x: i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %open = memref.cast %m : memref<64xi8> to memref<?xi8>
  %part = memref.subview %open[%first] [%c8] [%c1] : memref<?xi8> to memref<?xi8, strided<[?], offset: ?>>
  %size = memref.dim %part, %c0 : memref<?xi8, strided<[?], offset: ?>>
  %has_room = arith.cmpi sgt, %size, %c1 : index
  scf.if %has_room {
    memref.store %x, %part[%c1] : memref<?xi8, strided<[?], offset: ?>>
  }
  return
}

// CHECK-LABEL: @carries_only_the_sum
// CHECK:         scf.for {{.*}} -> (i32) : i32 {
func.func @carries_only_the_sum(%n: i32, %x: i32) -> i32 {
  %r:3 = scf.for %i = %x to %n step %x iter_args(%sum = %x, %same = %x, %unused = %x) -> (i32, i32, i32) : i32 {
    %next = arith.addi %sum, %same : i32
    scf.yield %next, %same, %i : i32, i32, i32
  }
  return %r#0 : i32
}

// No rule names these.
// CHECK-LABEL: @left_alone
// CHECK:         math.atan2
// CHECK-NEXT:    tensor.extract
// CHECK-NEXT:    arith.addi
func.func @left_alone() -> (f32, i8, vector<2x2xi8>) {
  %zero = arith.constant 0.0 : f32
  %t = arith.constant dense<3> : tensor<i8>
  %v = arith.constant dense<3> : vector<2x2xi8>
  %angle = math.atan2 %zero, %zero : f32
  %element = tensor.extract %t[] : tensor<i8>
  %twice = arith.addi %v, %v : vector<2x2xi8>
  return %angle, %element, %twice : f32, i8, vector<2x2xi8>
}
