// Sizes that fold to constants must not change which unit dimension an insert_slice adds.
// RUN: %prints host hexagon-v66
// PRINTS: ( ( ( ( 0, 0, 0 ) ), ( ( 0, 1, 2 ) ), ( ( 0, 3, 4 ) ), ( ( 0, 5, 6 ) ) ) )

func.func @place(%s: tensor<1x?x?xi32>, %d: tensor<1x4x1x3xi32>) -> tensor<1x4x1x3xi32> {
  %h = arith.constant 3 : index
  %w = arith.constant 2 : index
  %r = tensor.insert_slice %s into %d[0, 1, 0, 1] [1, %h, 1, %w] [1, 1, 1, 1] : tensor<1x?x?xi32> into tensor<1x4x1x3xi32>
  return %r : tensor<1x4x1x3xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %v0 = arith.constant dense<[[[1, 2], [3, 4], [5, 6]]]> : tensor<1x3x2xi32>
  %v0c = tensor.cast %v0 : tensor<1x3x2xi32> to tensor<1x?x?xi32>
  %v1 = arith.constant dense<[[[[0, 0, 0]], [[0, 0, 0]], [[0, 0, 0]], [[0, 0, 0]]]]> : tensor<1x4x1x3xi32>
  %r2 = call @place(%v0c, %v1) : (tensor<1x?x?xi32>, tensor<1x4x1x3xi32>) -> (tensor<1x4x1x3xi32>)
  %v3 = arith.constant -1 : i32
  %r2v = vector.transfer_read %r2[%c0, %c0, %c0, %c0], %v3 : tensor<1x4x1x3xi32>, vector<1x4x1x3xi32>
  vector.print %r2v : vector<1x4x1x3xi32>
  return
}
