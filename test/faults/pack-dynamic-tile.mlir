// The tile of a linalg.pack has a size known only at run time.
// RUN: %prints host hexagon-v66
// PRINTS: ( ( 1, 2 ), ( 3, 9 ) )

func.func private @p(%t: tensor<?xi32>, %n: index) -> tensor<?x?xi32> attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %z = arith.constant 9 : i32
  %d = tensor.dim %t, %c0 : tensor<?xi32>
  %o = arith.ceildivsi %d, %n : index
  %e = tensor.empty(%o, %n) : tensor<?x?xi32>
  %p = linalg.pack %t padding_value(%z : i32) inner_dims_pos = [0] inner_tiles = [%n] into %e : tensor<?xi32> -> tensor<?x?xi32>
  return %p : tensor<?x?xi32>
}
func.func @main() {
  %t = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %d = tensor.cast %t : tensor<3xi32> to tensor<?xi32>
  %c2 = arith.constant 2 : index
  %c0 = arith.constant 0 : index
  %z = arith.constant 0 : i32
  %p = call @p(%d, %c2) : (tensor<?xi32>, index) -> tensor<?x?xi32>
  %v = vector.transfer_read %p[%c0, %c0], %z : tensor<?x?xi32>, vector<2x2xi32>
  vector.print %v : vector<2x2xi32>
  return
}
