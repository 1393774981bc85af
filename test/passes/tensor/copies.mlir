// What is allocated, copied and freed, and where.

// RUN: polyhex-opt %s --generalize-linalg --decompose-tensors --bufferize-tensors \
// RUN:   | FileCheck %s --implicit-check-not=memref.alloc --implicit-check-not=memref.copy \
// RUN:       --implicit-check-not=memref.dealloc --implicit-check-not=memref.global --implicit-check-not=iter_args
// RUN: polyhex check %s --function through_reshapes --function swap_rows

// CHECK-LABEL: func.func @value(
// CHECK:         %[[NEW:.*]] = memref.alloc
// CHECK:         memref.copy %arg0, %[[NEW]]
// CHECK:         return %[[NEW]]
func.func @value(%cache: tensor<3x2048xf32>, %new: tensor<3xf32>) -> tensor<3x2048xf32> {
  %r = tensor.insert_slice %new into %cache[0, 7] [3, 1] [1, 1] : tensor<3xf32> into tensor<3x2048xf32>
  return %r : tensor<3x2048xf32>
}

// CHECK-LABEL: func.func @writable(
// CHECK:         return %arg0
func.func @writable(%cache: tensor<3x2048xf32> {bufferization.writable = true}, %new: tensor<3xf32>) -> tensor<3x2048xf32> {
  %r = call @helper(%cache, %new) : (tensor<3x2048xf32>, tensor<3xf32>) -> tensor<3x2048xf32>
  return %r : tensor<3x2048xf32>
}

func.func private @helper(%cache: tensor<3x2048xf32>, %new: tensor<3xf32>) -> tensor<3x2048xf32> {
  %r = tensor.insert_slice %new into %cache[0, 7] [3, 1] [1, 1] : tensor<3xf32> into tensor<3x2048xf32>
  return %r : tensor<3x2048xf32>
}

// CHECK-LABEL: func.func @through_reshapes(
// CHECK:         return %arg0
func.func @through_reshapes(%t: tensor<8x8xf32> {bufferization.writable = true}, %x: f32) -> tensor<8x8xf32> {
  %c9 = arith.constant 9 : index
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<8x8xf32> into tensor<64xf32>
  %new = tensor.insert %x into %flat[%c9] : tensor<64xf32>
  %r = tensor.expand_shape %new [[0, 1]] output_shape [8, 8] : tensor<64xf32> into tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}

// Rows are copied, and not the matrix.
// CHECK-LABEL: func.func @swap_rows(
// CHECK-COUNT-2: memref.alloc() {{.*}} : memref<8xf32>
// CHECK-COUNT-2: memref.dealloc
// CHECK:         return %arg0
func.func @swap_rows(%t: tensor<8x8xf32> {bufferization.writable = true}) -> tensor<8x8xf32> {
  %upper = tensor.extract_slice %t[2, 0] [1, 8] [1, 1] : tensor<8x8xf32> to tensor<8xf32>
  %lower = tensor.extract_slice %t[5, 0] [1, 8] [1, 1] : tensor<8x8xf32> to tensor<8xf32>
  %half = tensor.insert_slice %lower into %t[2, 0] [1, 8] [1, 1] : tensor<8xf32> into tensor<8x8xf32>
  %r = tensor.insert_slice %upper into %half[5, 0] [1, 8] [1, 1] : tensor<8xf32> into tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}

// CHECK-LABEL: func.func @tiles(
// CHECK-COUNT-1: linalg.generic
// CHECK-NOT:     linalg.generic
// CHECK:         return %arg0
func.func @tiles(%t: tensor<?xi32> {bufferization.writable = true}, %wanted: i1) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %n = tensor.dim %t, %c0 : tensor<?xi32>
  %r = scf.for %i = %c0 to %n step %c8 iter_args(%u = %t) -> tensor<?xi32> {
    %tile = tensor.extract_slice %u[%i] [8] [1] : tensor<?xi32> to tensor<8xi32>
    %new = scf.if %wanted -> tensor<8xi32> {
      %twice = arith.addi %tile, %tile : tensor<8xi32>
      scf.yield %twice : tensor<8xi32>
    } else {
      scf.yield %tile : tensor<8xi32>
    }
    %v = tensor.insert_slice %new into %u[%i] [8] [1] : tensor<8xi32> into tensor<?xi32>
    scf.yield %v : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}

// CHECK-LABEL: func.func @blocks(
// CHECK:         return %arg0
func.func @blocks(%t: tensor<i32> {bufferization.writable = true}, %limit: i32) -> tensor<i32> {
  cf.br ^test(%t : tensor<i32>)
^test(%u: tensor<i32>):
  %x = tensor.extract %u[] : tensor<i32>
  %more = arith.cmpi slt, %x, %limit : i32
  cf.cond_br %more, ^step, ^done
^step:
  %v = arith.addi %u, %u : tensor<i32>
  cf.br ^test(%v : tensor<i32>)
^done:
  return %u : tensor<i32>
}

// CHECK-LABEL: func.func @splat(
// CHECK:         memref.alloc
func.func @splat(%t: tensor<4096x4096xf32>) -> tensor<4096x4096xf32> {
  %w = arith.constant dense<1.5> : tensor<4096x4096xf32>
  %r = arith.mulf %w, %t : tensor<4096x4096xf32>
  return %r : tensor<4096x4096xf32>
}

// CHECK-LABEL: func.func @layers(
// CHECK:         %[[FIRST:.*]] = memref.alloc
// CHECK:         %[[SECOND:.*]] = memref.alloc
// CHECK:         memref.dealloc %[[FIRST]]
// CHECK:         linalg.generic {{.*}} outs(%arg2
// CHECK:         memref.dealloc %[[SECOND]]
func.func @layers(%x: tensor<8x8xf32>, %w: tensor<8x8xf32>, %out: memref<8x8xf32>) {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<8x8xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
  %y = linalg.matmul ins(%x, %w : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
  %z = linalg.matmul ins(%y, %w : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
  %r = linalg.matmul ins(%z, %w : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
  bufferization.materialize_in_destination %r in restrict writable %out : (tensor<8x8xf32>, memref<8x8xf32>) -> ()
  return
}

// CHECK-LABEL: func.func @through_memrefs(
func.func @through_memrefs(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  %x = bufferization.to_tensor %a restrict : memref<8x8xf32> to tensor<8x8xf32>
  %old = bufferization.to_tensor %c restrict writable : memref<8x8xf32> to tensor<8x8xf32>
  %new = linalg.matmul ins(%x, %x : tensor<8x8xf32>, tensor<8x8xf32>) outs(%old : tensor<8x8xf32>) -> tensor<8x8xf32>
  bufferization.materialize_in_destination %new in writable %c : (tensor<8x8xf32>, memref<8x8xf32>) -> ()
  return
}

// The tile is computed where it is inserted.
// CHECK-LABEL: func.func @produced(
func.func @produced(%t: tensor<8x8xf32> {bufferization.writable = true}, %x: tensor<4x4xf32>) -> tensor<8x8xf32> {
  %empty = tensor.empty() : tensor<4x4xf32>
  %tile = linalg.transpose ins(%x : tensor<4x4xf32>) outs(%empty : tensor<4x4xf32>) permutation = [1, 0]
  %r = tensor.insert_slice %tile into %t[4, 4] [4, 4] [1, 1] : tensor<4x4xf32> into tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}

// CHECK-LABEL: func.func @external(
func.func private @look(tensor<*xi32>)
func.func @external(%t: tensor<3xi32>) {
  %u = tensor.cast %t : tensor<3xi32> to tensor<*xi32>
  call @look(%u) : (tensor<*xi32>) -> ()
  call @look(%u) : (tensor<*xi32>) -> ()
  return
}
