// Eight constant lanes of three bits are cast to three bytes, which two lanes straddle.
// RUN: %prints host hexagon-v66
// PRINTS: ( -115, 119, 49 )

func.func @bytes(%v: vector<8xi32>) -> vector<3xi8> {
  %t = arith.trunci %v : vector<8xi32> to vector<8xi3>
  %r = vector.bitcast %t : vector<8xi3> to vector<3xi8>
  return %r : vector<3xi8>
}

func.func @main() {
  %v0 = arith.constant dense<[5, 1, 6, 3, 7, 2, 4, 1]> : vector<8xi32>
  %r1 = call @bytes(%v0) : (vector<8xi32>) -> (vector<3xi8>)
  vector.print %r1 : vector<3xi8>
  return
}
