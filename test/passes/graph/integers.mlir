// RUN: polyhex-opt %s --polyhex-configure="target=x86-64-v4" --generalize-linalg --decompose-tensors --optimize-graphs --mlir-elide-resource-strings-if-larger=8 | FileCheck %s
// RUN: polyhex check %s --rounds 3
// RUN: polyhex check %s --rounds 3 --target x86-64-v2

// ONNX's MatMulInteger: the bytes are never widened in memory, and no sum has 64 bits. With no
// instruction for bytes, pairs of 16 bits make a word.
// CHECK-LABEL: func @zero_points
// CHECK-NOT:   i64
// CHECK:       tensor.empty() : tensor<5x12xi16>
// CHECK-NOT:   i64
// CHECK:       return
func.func @zero_points(%x: tensor<5x11xi8>, %zero: i8) -> tensor<5x20xi32> {
  %c37 = arith.constant 37 : index
  %w = tensor.generate {
  ^bb0(%i0: index, %i1: index):
    %m1 = arith.muli %i0, %c37 : index
    %s1 = arith.addi %m1, %i1 : index
    %square = arith.muli %s1, %s1 : index
    %mixed = arith.divui %square, %c37 : index
    %byte = arith.index_cast %mixed : index to i8
    tensor.yield %byte : i8
  } : tensor<11x20xi8>
  %wide_zero = arith.extui %zero : i8 to i32
  %zeros = tensor.splat %wide_zero : tensor<5x11xi32>
  %wide = arith.extui %x : tensor<5x11xi8> to tensor<5x11xi32>
  %a = arith.subi %wide, %zeros : tensor<5x11xi32>
  %weight_zeros = arith.constant dense<100> : tensor<11x20xi32>
  %weights = arith.extui %w : tensor<11x20xi8> to tensor<11x20xi32>
  %b = arith.subi %weights, %weight_zeros : tensor<11x20xi32>
  %init = arith.constant dense<0> : tensor<5x20xi64>
  %p = linalg.matmul ins(%a, %b : tensor<5x11xi32>, tensor<11x20xi32>) outs(%init : tensor<5x20xi64>) -> tensor<5x20xi64>
  %r = arith.trunci %p : tensor<5x20xi64> to tensor<5x20xi32>
  return %r : tensor<5x20xi32>
}
