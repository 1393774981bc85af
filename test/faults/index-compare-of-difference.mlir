// Comparing a difference with zero is not comparing its operands: the difference wraps.
// RUN: %prints host hexagon-v66
// PRINTS: 1
// PRINTS: 0
// PRINTS: 1
// PRINTS: 0
// PRINTS: 0
// PRINTS: 0

func.func @below(%a: index, %b: index) -> (i1, i1) {
  %zero = index.constant 0
  %d = index.sub %a, %b
  %some = index.cmp ugt(%d, %zero)
  %never = index.cmp ult(%d, %zero)
  return %some, %never : i1, i1
}

func.func @main() {
  %v0 = arith.constant 3 : index
  %v1 = arith.constant 9 : index
  %r2, %r3 = call @below(%v0, %v1) : (index, index) -> (i1, i1)
  vector.print %r2 : i1
  vector.print %r3 : i1
  %v4 = arith.constant 9 : index
  %v5 = arith.constant 3 : index
  %r6, %r7 = call @below(%v4, %v5) : (index, index) -> (i1, i1)
  vector.print %r6 : i1
  vector.print %r7 : i1
  %v8 = arith.constant 4 : index
  %v9 = arith.constant 4 : index
  %r10, %r11 = call @below(%v8, %v9) : (index, index) -> (i1, i1)
  vector.print %r10 : i1
  vector.print %r11 : i1
  return
}
