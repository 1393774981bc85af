// A tensor is not computed in the memref of a later write if something in its buffer outlives that write.
// RUN: polyhex check %s --rounds 4
// RUN: polyhex check %s --rounds 2 --target hexagon-v66

!square = tensor<4x4xi32>

func.func @reshaped_outside_the_branch(%a: !square, %out: memref<4x4xi32>, %x: i32, %y: i32) -> i32 {
  %i = arith.constant 3 : index
  %t = tensor.insert %y into %a[%i, %i] : !square
  %flat = tensor.collapse_shape %t [[0, 1]] : !square into tensor<16xi32>
  %r = scf.execute_region -> !square {
    %new = tensor.insert %x into %flat[%i] : tensor<16xi32>
    %shaped = tensor.expand_shape %new [[0, 1]] output_shape [4, 4] : tensor<16xi32> into !square
    scf.yield %shaped : !square
  }
  bufferization.materialize_in_destination %r in restrict writable %out : (!square, memref<4x4xi32>) -> ()
  %old = tensor.extract %flat[%i] : tensor<16xi32>
  return %old : i32
}

func.func @two_updates_leave_the_branch(%a: !square, %out: memref<4x4xi32>, %x: i32, %y: i32) -> i32 {
  %i = arith.constant 3 : index
  %j = arith.constant 1 : index
  %t = tensor.insert %y into %a[%i, %i] : !square
  %first, %second = scf.execute_region -> (!square, !square) {
    %once = tensor.insert %y into %t[%i, %j] : !square
    %twice = tensor.insert %x into %once[%j, %j] : !square
    scf.yield %once, %twice : !square, !square
  }
  bufferization.materialize_in_destination %second in restrict writable %out : (!square, memref<4x4xi32>) -> ()
  %old = tensor.extract %first[%j, %j] : !square
  return %old : i32
}
