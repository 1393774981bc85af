// RUN: polyhex-opt %s --polyhex-configure="target=x86-64-v4 fast-math=true" --generalize-linalg --decompose-tensors --optimize-graphs --mlir-elide-resource-strings-if-larger=8 | FileCheck %s
// RUN: polyhex-opt %s --polyhex-configure="target=x86-64-v4" --generalize-linalg --decompose-tensors --optimize-graphs \
// RUN:   | FileCheck %s --check-prefix EXACT
// RUN: polyhex check %s --fast-math --rounds 1

// EXACT-LABEL: func @winograd
// EXACT-NOT:   tensor<36x
// CHECK-LABEL: func @winograd
// CHECK:       arith.constant {{.*}} : tensor<36x16x32xf32>
func.func @winograd(%x: tensor<1x16x34x14xf32>, %y: tensor<1x32x32x12xf32>) -> tensor<1x32x32x12xf32> {
  %c37 = arith.constant 37 : index
  %w = tensor.generate {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    %m1 = arith.muli %i0, %c37 : index
    %s1 = arith.addi %m1, %i1 : index
    %m2 = arith.muli %s1, %c37 : index
    %s2 = arith.addi %m2, %i2 : index
    %m3 = arith.muli %s2, %c37 : index
    %s3 = arith.addi %m3, %i3 : index
    %square = arith.muli %s3, %s3 : index
    %mixed = arith.divui %square, %c37 : index
    %byte = arith.index_cast %mixed : index to i8
    %float = arith.sitofp %byte : i8 to f32
    tensor.yield %float : f32
  } : tensor<32x16x3x3xf32>
  %ones = arith.constant dense<1.0> : tensor<1x16x34x14xf32>
  %shifted = arith.addf %x, %ones : tensor<1x16x34x14xf32>
  %r = linalg.conv_2d_nchw_fchw ins(%shifted, %w : tensor<1x16x34x14xf32>, tensor<32x16x3x3xf32>) outs(%y : tensor<1x32x32x12xf32>) -> tensor<1x32x32x12xf32>
  return %r : tensor<1x32x32x12xf32>
}

// Floats between a quantization and the next are integers.
// EXACT-LABEL: func @dequantized
// EXACT-NOT:   arith.muli
// CHECK-LABEL: func @dequantized
// CHECK:       arith.muli {{.*}} : i32
// CHECK:       arith.sitofp {{.*}} : i32 to f32
func.func @dequantized(%x: tensor<5x10xi8>) -> tensor<5x16xf32> {
  %c37 = arith.constant 37 : index
  %w = tensor.generate {
  ^bb0(%i0: index, %i1: index):
    %m1 = arith.muli %i0, %c37 : index
    %s1 = arith.addi %m1, %i1 : index
    %square = arith.muli %s1, %s1 : index
    %mixed = arith.divui %square, %c37 : index
    %byte = arith.index_cast %mixed : index to i8
    tensor.yield %byte : i8
  } : tensor<10x16xi8>
  %zero = arith.constant dense<3.0> : tensor<5x10xf32>
  %scale = arith.constant dense<0.25> : tensor<5x10xf32>
  %floats = arith.uitofp %x : tensor<5x10xi8> to tensor<5x10xf32>
  %centred = arith.subf %floats, %zero : tensor<5x10xf32>
  %a = arith.mulf %centred, %scale : tensor<5x10xf32>
  %weight_scale = arith.constant dense<0.125> : tensor<10x16xf32>
  %weights = arith.sitofp %w : tensor<10x16xi8> to tensor<10x16xf32>
  %b = arith.mulf %weights, %weight_scale : tensor<10x16xf32>
  %bias = arith.constant dense<2.0> : tensor<5x16xf32>
  %p = linalg.matmul ins(%a, %b : tensor<5x10xf32>, tensor<10x16xf32>) outs(%bias : tensor<5x16xf32>) -> tensor<5x16xf32>
  return %p : tensor<5x16xf32>
}
