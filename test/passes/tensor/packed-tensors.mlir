// RUN: polyhex run %s | FileCheck %s
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s

// Packs into padded tiles, doubles each first element in an affine loop, and unpacks.
// CHECK:      ( ( ( 1, 2 ), ( 4, 5 ) ), ( ( 3, -1 ), ( 6, -1 ) ) )
// CHECK-NEXT: ( ( 2, 2, 6 ), ( 4, 5, 6 ) )
func.func @main() {
  %c0 = arith.constant 0 : index
  %padding = arith.constant -1 : i32
  %rows = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %room = tensor.empty() : tensor<1x2x2x2xi32>
  %tiles = linalg.pack %rows padding_value(%padding : i32) inner_dims_pos = [0, 1] inner_tiles = [2, 2]
           into %room : tensor<2x3xi32> -> tensor<1x2x2x2xi32>
  %packed = vector.transfer_read %tiles[%c0, %c0, %c0, %c0], %padding : tensor<1x2x2x2xi32>, vector<2x2x2xi32>
  vector.print %packed : vector<2x2x2xi32>
  %doubled = affine.for %tile = 0 to 2 iter_args(%before = %tiles) -> tensor<1x2x2x2xi32> {
    %first = tensor.extract %before[%c0, %tile, %c0, %c0] : tensor<1x2x2x2xi32>
    %twice = arith.addi %first, %first : i32
    %after = tensor.insert %twice into %before[%c0, %tile, %c0, %c0] : tensor<1x2x2x2xi32>
    affine.yield %after : tensor<1x2x2x2xi32>
  }
  %result = tensor.empty() : tensor<2x3xi32>
  %plain = linalg.unpack %doubled inner_dims_pos = [0, 1] inner_tiles = [2, 2]
           into %result : tensor<1x2x2x2xi32> -> tensor<2x3xi32>
  %unpacked = vector.transfer_read %plain[%c0, %c0], %padding : tensor<2x3xi32>, vector<2x3xi32>
  vector.print %unpacked : vector<2x3xi32>
  return
}
