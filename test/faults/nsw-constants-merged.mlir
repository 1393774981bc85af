// Neither addition overflows, but the sum of their constants does, so a merged one must lose nsw.
// RUN: %prints host hexagon-v66
// PRINTS: 60
// PRINTS: 1
// PRINTS: 120
// PRINTS: 1

func.func @lift(%x: i8) -> (i32, i1) attributes {no_inline} {
  %k = arith.constant 90 : i8
  %zero = arith.constant 0 : i8
  %a = arith.addi %x, %k overflow<nsw> : i8
  %b = arith.addi %a, %k overflow<nsw> : i8
  %wide = arith.extsi %b : i8 to i32
  %above = arith.cmpi sgt, %b, %x : i8
  return %wide, %above : i32, i1
}

func.func @main() {
  %v0 = arith.constant -120 : i8
  %r1, %r2 = call @lift(%v0) : (i8) -> (i32, i1)
  vector.print %r1 : i32
  vector.print %r2 : i1
  %v3 = arith.constant -60 : i8
  %r4, %r5 = call @lift(%v3) : (i8) -> (i32, i1)
  vector.print %r4 : i32
  vector.print %r5 : i1
  return
}
