// A product of constants wraps in a 32-bit index before it is shifted.
// RUN: %prints hexagon-v66
// PRINTS: 110
// PRINTS: 110

func.func private @hash(%x: index) -> index {
  %k = arith.constant 40503 : index
  %s = arith.constant 24 : index
  %m = arith.muli %x, %k : index
  %h = arith.shrui %m, %s : index
  return %h : index
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %x = arith.constant 1000000 : index
  scf.for %i = %c0 to %c2 step %c1 {
    %h = func.call @hash(%x) : (index) -> index
    vector.print %h : index
  }
  return
}
