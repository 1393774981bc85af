// A generic writes every second element of a constant tensor; the others keep their values.
// RUN: %prints host hexagon-v66
// PRINTS: ( 1, 7, 2, 7, 3, 7 )

func.func @spread(%d: tensor<3xi32>) -> tensor<6xi32> {
  %t = arith.constant dense<7> : tensor<6xi32>
  %r = linalg.generic {iterator_types = ["parallel"], indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>]}
      ins(%d : tensor<3xi32>) outs(%t : tensor<6xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<6xi32>
  return %r : tensor<6xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %v0 = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %r1 = call @spread(%v0) : (tensor<3xi32>) -> (tensor<6xi32>)
  %v2 = arith.constant -1 : i32
  %r1v = vector.transfer_read %r1[%c0], %v2 : tensor<6xi32>, vector<6xi32>
  vector.print %r1v : vector<6xi32>
  return
}
