// A multi_reduction over no dimension still combines each active lane with the accumulator.
// RUN: %prints host hexagon-v66
// PRINTS: ( ( 11, 0, 15 ), ( 0, 19, 21 ) )

func.func @combine(%m: vector<2x3xi1>, %x: vector<2x3xi32>, %acc: vector<2x3xi32>) -> vector<2x3xi32> {
  %r = vector.mask %m { vector.multi_reduction <add>, %x, %acc [] : vector<2x3xi32> to vector<2x3xi32> } : vector<2x3xi1> -> vector<2x3xi32>
  %zero = arith.constant dense<0> : vector<2x3xi32>
  %active = arith.select %m, %r, %zero : vector<2x3xi1>, vector<2x3xi32>
  return %active : vector<2x3xi32>
}

func.func @main() {
  %v0 = arith.constant dense<[[true, false, true], [false, true, true]]> : vector<2x3xi1>
  %v1 = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %v2 = arith.constant dense<[[10, 11, 12], [13, 14, 15]]> : vector<2x3xi32>
  %r3 = call @combine(%v0, %v1, %v2) : (vector<2x3xi1>, vector<2x3xi32>, vector<2x3xi32>) -> (vector<2x3xi32>)
  vector.print %r3 : vector<2x3xi32>
  return
}
