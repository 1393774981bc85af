// LLVM's matrix intrinsics, which no back end selects.
// RUN: polyhex run %s | FileCheck %s
// RUN: polyhex run %s -O0 --target hexagon-v66 | FileCheck %s
func.func @main() {
  %a = arith.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]> : vector<6xf64>
  %t = llvm.intr.matrix.transpose %a {rows = 2 : i32, columns = 3 : i32} : vector<6xf64> into vector<6xf64>
  // CHECK: ( 1, 3, 5, 2, 4, 6 )
  vector.print %t : vector<6xf64>
  %p = llvm.intr.matrix.multiply %a, %t {lhs_rows = 2 : i32, lhs_columns = 3 : i32, rhs_columns = 2 : i32}
      : (vector<6xf64>, vector<6xf64>) -> vector<4xf64>
  // CHECK: ( 35, 44, 44, 56 )
  vector.print %p : vector<4xf64>
  return
}
