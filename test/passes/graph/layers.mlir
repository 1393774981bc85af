// RUN: polyhex-opt %s --polyhex-configure="target=x86-64-v4" --generalize-linalg --decompose-tensors --optimize-graphs --mlir-elide-resource-strings-if-larger=8 | FileCheck %s
// RUN: polyhex check %s --rounds 2
// RUN: polyhex check %s --rounds 1 --target hexagon-v66 --function dense

// The transpose, the broadcast and the reshape leave nothing. The weights come in panels, and a
// last one of 40 columns. Bias and activation are in the nest of the product.
// CHECK-LABEL: func @dense
// CHECK:       arith.constant {{.*}} : tensor<2x12x48xf32>
// CHECK:       arith.mulf
// CHECK-NOT:   tensor.insert
// CHECK:       arith.maximumf
// CHECK:       tensor.insert
// CHECK:       arith.maximumf
// CHECK-NOT:   linalg
// CHECK:       return
func.func @dense(%x: tensor<5x12xf32>, %bias: tensor<136xf32>) -> tensor<1x5x136xf32> {
  %c37 = arith.constant 37 : index
  %w = tensor.generate {
  ^bb0(%i0: index, %i1: index):
    %m1 = arith.muli %i0, %c37 : index
    %s1 = arith.addi %m1, %i1 : index
    %square = arith.muli %s1, %s1 : index
    %mixed = arith.divui %square, %c37 : index
    %byte = arith.index_cast %mixed : index to i8
    %float = arith.sitofp %byte : i8 to f32
    tensor.yield %float : f32
  } : tensor<136x12xf32>
  %e = tensor.empty() : tensor<12x136xf32>
  %t = linalg.transpose ins(%w : tensor<136x12xf32>) outs(%e : tensor<12x136xf32>) permutation = [1, 0]
  %f = tensor.empty() : tensor<5x136xf32>
  %b = linalg.broadcast ins(%bias : tensor<136xf32>) outs(%f : tensor<5x136xf32>) dimensions = [0]
  %p = linalg.matmul ins(%x, %t : tensor<5x12xf32>, tensor<12x136xf32>) outs(%b : tensor<5x136xf32>) -> tensor<5x136xf32>
  %r = tensor.expand_shape %p [[0, 1], [2]] output_shape [1, 5, 136] : tensor<5x136xf32> into tensor<1x5x136xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x5x136xf32>
  %y = arith.maximumf %r, %zeros : tensor<1x5x136xf32>
  return %y : tensor<1x5x136xf32>
}

// Weights that are an argument are read where they are.
// CHECK-LABEL: func @in_place
// CHECK-NOT:   tensor.empty() : tensor<{{12x20|20x12}}xf32>
// CHECK:       tensor.extract %arg1
func.func @in_place(%x: tensor<?x12xf32>, %w: tensor<20x12xf32>, %y: tensor<?x20xf32>) -> tensor<?x20xf32> {
  %e = tensor.empty() : tensor<12x20xf32>
  %t = linalg.transpose ins(%w : tensor<20x12xf32>) outs(%e : tensor<12x20xf32>) permutation = [1, 0]
  %p = linalg.matmul ins(%x, %t : tensor<?x12xf32>, tensor<12x20xf32>) outs(%y : tensor<?x20xf32>) -> tensor<?x20xf32>
  return %p : tensor<?x20xf32>
}

// The first convolution writes into the padded input of the second, with its channels last.
// CHECK-LABEL: func @channels_last
// CHECK-NOT:   tensor.empty
// CHECK:       tensor.empty() : tensor<1x6x7x16xf32>
// CHECK-NOT:   tensor.empty
// CHECK:       tensor.empty() : tensor<4x5x16xf32>
func.func @channels_last(%x: tensor<1x16x6x7xf32>) -> tensor<1x16x4x5xf32> {
  %c37 = arith.constant 37 : index
  %zero = arith.constant 0.0 : f32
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
  } : tensor<16x16x3x3xf32>
  %init = arith.constant dense<1.0> : tensor<1x16x4x5xf32>
  %a = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x16x6x7xf32>, tensor<16x16x3x3xf32>) outs(%init : tensor<1x16x4x5xf32>) -> tensor<1x16x4x5xf32>
  %padded = tensor.pad %a low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<1x16x4x5xf32> to tensor<1x16x6x7xf32>
  %b = linalg.conv_2d_nchw_fchw ins(%padded, %w : tensor<1x16x6x7xf32>, tensor<16x16x3x3xf32>) outs(%init : tensor<1x16x4x5xf32>) -> tensor<1x16x4x5xf32>
  %sum = arith.addf %a, %b : tensor<1x16x4x5xf32>
  return %sum : tensor<1x16x4x5xf32>
}

// The 15 pixels are one vector.
// CHECK-LABEL: func @small_image
// CHECK:       tensor.empty() : tensor<2x3x3x16xf32>
func.func @small_image(%x: tensor<1x2x5x7xf32>, %w: tensor<16x2x3x3xf32>, %y: tensor<1x16x3x5xf32>) -> tensor<1x16x3x5xf32> {
  %r = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x2x5x7xf32>, tensor<16x2x3x3xf32>) outs(%y : tensor<1x16x3x5xf32>) -> tensor<1x16x3x5xf32>
  return %r : tensor<1x16x3x5xf32>
}

// The powers are kept for one row only. The keys are packed as weights would be.
// CHECK-LABEL: func @attention
// CHECK:       tensor.empty() : tensor<4x20xf32>
// CHECK:       tensor.empty() : tensor<20xf32>
// CHECK:       math.exp
// CHECK-NOT:   math.exp
// CHECK:       return
func.func @attention(%q: tensor<17x4xf32>, %x: tensor<20x4xf32>) -> tensor<17x20xf32> {
  %k = arith.negf %x : tensor<20x4xf32>
  %e = tensor.empty() : tensor<4x20xf32>
  %t = linalg.transpose ins(%k : tensor<20x4xf32>) outs(%e : tensor<4x20xf32>) permutation = [1, 0]
  %zeros = arith.constant dense<0.0> : tensor<17x20xf32>
  %s = linalg.matmul ins(%q, %t : tensor<17x4xf32>, tensor<4x20xf32>) outs(%zeros : tensor<17x20xf32>) -> tensor<17x20xf32>
  %p = linalg.softmax dimension(1) ins(%s : tensor<17x20xf32>) outs(%zeros : tensor<17x20xf32>) -> tensor<17x20xf32>
  return %p : tensor<17x20xf32>
}

// The products of all four steps are taken before the loop.
// CHECK-LABEL: func @recurrent
// CHECK:       tensor.empty() : tensor<4x16xf32>
// CHECK:       arith.mulf
// CHECK:       scf.for {{.*}} -> (tensor<1x16xf32>)
// CHECK-NOT:   arith.mulf
// CHECK:       return
func.func @recurrent(%x: tensor<4x6xf32>, %first: tensor<1x16xf32>) -> tensor<1x16xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c37 = arith.constant 37 : index
  %all = tensor.generate {
  ^bb0(%i0: index, %i1: index):
    %m1 = arith.muli %i0, %c37 : index
    %s1 = arith.addi %m1, %i1 : index
    %square = arith.muli %s1, %s1 : index
    %mixed = arith.divui %square, %c37 : index
    %byte = arith.index_cast %mixed : index to i8
    %float = arith.sitofp %byte : i8 to f32
    tensor.yield %float : f32
  } : tensor<6x32xf32>
  %w = tensor.extract_slice %all[0, 16] [6, 16] [1, 1] : tensor<6x32xf32> to tensor<6x16xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x16xf32>
  %last = scf.for %t = %c0 to %c4 step %c1 iter_args(%h = %first) -> tensor<1x16xf32> {
    %row = tensor.extract_slice %x[%t, 0] [1, 6] [1, 1] : tensor<4x6xf32> to tensor<1x6xf32>
    %p = linalg.matmul ins(%row, %w : tensor<1x6xf32>, tensor<6x16xf32>) outs(%zeros : tensor<1x16xf32>) -> tensor<1x16xf32>
    %e = tensor.empty() : tensor<1x16xf32>
    %next = linalg.sub ins(%p, %h : tensor<1x16xf32>, tensor<1x16xf32>) outs(%e : tensor<1x16xf32>) -> tensor<1x16xf32>
    scf.yield %next : tensor<1x16xf32>
  }
  return %last : tensor<1x16xf32>
}

// Three equal layers have one function, which holds the helper's op.
// CHECK-LABEL:   func @equal_layers
// CHECK-COUNT-3: call @layer.0(
// CHECK-NOT:     @relu
// CHECK:         func private @layer.0(
// CHECK:         arith.maxsi
// CHECK-NOT:     func private
func.func @equal_layers(%x: tensor<3x8xi32>, %a: tensor<8x8xi32>, %b: tensor<8x8xi32>) -> tensor<3x8xi32> {
  %zeros = arith.constant dense<0> : tensor<3x8xi32>
  %p = linalg.matmul ins(%x, %a : tensor<3x8xi32>, tensor<8x8xi32>) outs(%zeros : tensor<3x8xi32>) -> tensor<3x8xi32>
  %y = call @relu(%p) : (tensor<3x8xi32>) -> tensor<3x8xi32>
  %q = linalg.matmul ins(%y, %b : tensor<3x8xi32>, tensor<8x8xi32>) outs(%zeros : tensor<3x8xi32>) -> tensor<3x8xi32>
  %z = call @relu(%q) : (tensor<3x8xi32>) -> tensor<3x8xi32>
  %r = linalg.matmul ins(%z, %a : tensor<3x8xi32>, tensor<8x8xi32>) outs(%zeros : tensor<3x8xi32>) -> tensor<3x8xi32>
  %out = call @relu(%r) : (tensor<3x8xi32>) -> tensor<3x8xi32>
  return %out : tensor<3x8xi32>
}

func.func private @relu(%x: tensor<3x8xi32>) -> tensor<3x8xi32> {
  %zeros = arith.constant dense<0> : tensor<3x8xi32>
  %y = arith.maxsi %x, %zeros : tensor<3x8xi32>
  return %y : tensor<3x8xi32>
}
