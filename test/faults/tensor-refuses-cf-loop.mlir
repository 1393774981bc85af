// A tensor elsewhere in the module does not forbid a loop of branches.
// RUN: %prints host hexagon-v66
// PRINTS: 0
// PRINTS: 1
// PRINTS: 2

func.func @unrelated(%t: tensor<4xi32>) -> tensor<4xi32> { return %t : tensor<4xi32> }
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  cf.br ^loop(%c0 : index)
^loop(%i: index):
  vector.print %i : index
  %n = arith.addi %i, %c1 : index
  %more = arith.cmpi slt, %n, %c3 : index
  cf.cond_br %more, ^loop(%n : index), ^done
^done:
  return
}
