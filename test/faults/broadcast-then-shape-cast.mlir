// A broadcast and a shape_cast are not one broadcast if that moves the repeated dimension.
// RUN: %prints host hexagon-v66
// PRINTS: ( ( 1, 2, 3 ), ( 1, 2, 3 ), ( 1, 2, 3 ) )

func.func @spread(%v: vector<3x1xi32>) -> vector<3x3xi32> {
  %b = vector.broadcast %v : vector<3x1xi32> to vector<3x3x1xi32>
  %r = vector.shape_cast %b : vector<3x3x1xi32> to vector<3x3xi32>
  return %r : vector<3x3xi32>
}

func.func @main() {
  %v0 = arith.constant dense<[[1], [2], [3]]> : vector<3x1xi32>
  %r1 = call @spread(%v0) : (vector<3x1xi32>) -> (vector<3x3xi32>)
  vector.print %r1 : vector<3x3xi32>
  return
}
