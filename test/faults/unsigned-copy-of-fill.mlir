// A copy that widens as unsigned reads a filled tensor.
// RUN: %prints host hexagon-v66
// PRINTS: ( 200, 200, 200, 200, 200, 200 )

func.func @widen(%x: i8) -> tensor<6xi32> {
  %small = tensor.empty() : tensor<6xi8>
  %large = tensor.empty() : tensor<6xi32>
  %f = linalg.fill ins(%x : i8) outs(%small : tensor<6xi8>) -> tensor<6xi8>
  %r = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%f : tensor<6xi8>) outs(%large : tensor<6xi32>) -> tensor<6xi32>
  return %r : tensor<6xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %v0 = arith.constant -56 : i8
  %r1 = call @widen(%v0) : (i8) -> (tensor<6xi32>)
  %v2 = arith.constant -1 : i32
  %r1v = vector.transfer_read %r1[%c0], %v2 : tensor<6xi32>, vector<6xi32>
  vector.print %r1v : vector<6xi32>
  return
}
