// A slice starts before the newest inserted piece and runs into it.
// RUN: %prints host hexagon-v66
// PRINTS: ( 51, 52, 90, 91 )

func.func @window(%v: vector<8xi32>, %p: vector<6xi32>, %q: vector<2xi32>) -> vector<4xi32> {
  %a = vector.insert_strided_slice %p, %v {offsets = [0], strides = [1]} : vector<6xi32> into vector<8xi32>
  %b = vector.insert_strided_slice %q, %a {offsets = [3], strides = [1]} : vector<2xi32> into vector<8xi32>
  %r = vector.extract_strided_slice %b {offsets = [1], sizes = [4], strides = [1]} : vector<8xi32> to vector<4xi32>
  return %r : vector<4xi32>
}

func.func @main() {
  %v0 = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8]> : vector<8xi32>
  %v1 = arith.constant dense<[50, 51, 52, 53, 54, 55]> : vector<6xi32>
  %v2 = arith.constant dense<[90, 91]> : vector<2xi32>
  %r3 = call @window(%v0, %v1, %v2) : (vector<8xi32>, vector<6xi32>, vector<2xi32>) -> (vector<4xi32>)
  vector.print %r3 : vector<4xi32>
  return
}
