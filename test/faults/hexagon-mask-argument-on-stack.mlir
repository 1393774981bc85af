// A mask of four lanes is the seventh argument, so on Hexagon it is passed on the stack.
// RUN: %prints host hexagon-v66
// PRINTS: ( 1, 2, 50, 4 )

func.func @choose(%a: i32, %b: i32, %c: i32, %d: i32, %e: i32, %f: i32, %m: vector<4xi1>) -> vector<4xi32> attributes {no_inline} {
  %x = vector.from_elements %a, %b, %c, %d : vector<4xi32>
  %y = vector.from_elements %e, %f, %e, %f : vector<4xi32>
  %r = arith.select %m, %x, %y : vector<4xi1>, vector<4xi32>
  return %r : vector<4xi32>
}

func.func @main() {
  %v0 = arith.constant 1 : i32
  %v1 = arith.constant 2 : i32
  %v2 = arith.constant 3 : i32
  %v3 = arith.constant 4 : i32
  %v4 = arith.constant 50 : i32
  %v5 = arith.constant 60 : i32
  %v6 = arith.constant dense<[true, true, false, true]> : vector<4xi1>
  %r7 = call @choose(%v0, %v1, %v2, %v3, %v4, %v5, %v6) : (i32, i32, i32, i32, i32, i32, vector<4xi1>) -> (vector<4xi32>)
  vector.print %r7 : vector<4xi32>
  return
}
