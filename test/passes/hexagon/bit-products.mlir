// RUN: polyhex check %s --target hexagon-v66 -O0

func.func @product(%x: i1, %y: i1) -> (i1, i1) {
  %low, %high = arith.mulsi_extended %x, %y : i1
  return %low, %high : i1, i1
}
