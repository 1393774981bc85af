// math.ipowi and math.ctlz take index as well as integers.
// RUN: %prints host hexagon-v66
// PRINTS: 2187

func.func @power(%x: index, %n: index) -> index {
  %r = math.ipowi %x, %n : index
  return %r : index
}

func.func @main() {
  %v0 = arith.constant 3 : index
  %v1 = arith.constant 7 : index
  %r2 = call @power(%v0, %v1) : (index, index) -> (index)
  vector.print %r2 : index
  return
}
