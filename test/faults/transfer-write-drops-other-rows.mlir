// A write of one row of a tensor keeps the other rows.
// RUN: %prints host hexagon-v66
// PRINTS: ( ( 9, 9 ), ( 3, 4 ) )

func.func @main() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %t = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %row = arith.constant dense<9> : vector<2xi32>
  %u = vector.transfer_write %row, %t[%c0, %c0] : vector<2xi32>, tensor<2x2xi32>
  %v = vector.transfer_read %u[%c0, %c0], %zero : tensor<2x2xi32>, vector<2x2xi32>
  vector.print %v : vector<2x2xi32>
  return
}
