// A vector.contract combines its products by its kind, which need not be add.
// RUN: %prints host hexagon-v66
// PRINTS: ( ( 6, 50 ), ( 2, 24 ) )

func.func @best(%a: vector<2x3xi32>, %b: vector<3x2xi32>, %c: vector<2x2xi32>) -> vector<2x2xi32> {
  %r = vector.contract {kind = #vector.kind<maxsi>, iterator_types = ["parallel", "parallel", "reduction"],
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]}
      %a, %b, %c : vector<2x3xi32>, vector<3x2xi32> into vector<2x2xi32>
  return %r : vector<2x2xi32>
}

func.func @main() {
  %v0 = arith.constant dense<[[3, -4, 5], [-1, 2, 6]]> : vector<2x3xi32>
  %v1 = arith.constant dense<[[2, -7], [1, 3], [-2, 4]]> : vector<3x2xi32>
  %v2 = arith.constant dense<[[0, 50], [-50, 1]]> : vector<2x2xi32>
  %r3 = call @best(%v0, %v1, %v2) : (vector<2x3xi32>, vector<3x2xi32>, vector<2x2xi32>) -> (vector<2x2xi32>)
  vector.print %r3 : vector<2x2xi32>
  return
}
