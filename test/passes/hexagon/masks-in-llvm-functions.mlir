// Masks in the signature of an llvm.func survive a call, also on the stack.
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s
// RUN: polyhex run %s --target hexagon-v66 -O0 | FileCheck %s

llvm.func @mix(%a: i64, %b: i64, %c: i64, %short: vector<4xi1>, %long: vector<32xi1>) -> vector<4xi1> attributes {no_inline} {
  %x = llvm.shufflevector %short, %short [3, 2, 1, 0] : vector<4xi1>
  %y = llvm.shufflevector %long, %long [0, 1, 30, 31] : vector<32xi1>
  %both = llvm.xor %x, %y : vector<4xi1>
  llvm.return %both : vector<4xi1>
}

func.func @main() {
  %n = arith.constant 1 : i64
  %short = arith.constant dense<[true, true, false, true]> : vector<4xi1>
  %long = vector.constant_mask [5] : vector<32xi1>
  %once = llvm.call @mix(%n, %n, %n, %short, %long) : (i64, i64, i64, vector<4xi1>, vector<32xi1>) -> vector<4xi1>
  // CHECK: ( 0, 1, 1, 1 )
  vector.print %once : vector<4xi1>
  %mix = llvm.mlir.addressof @mix : !llvm.ptr
  %twice = llvm.call %mix(%n, %n, %n, %once, %long) : !llvm.ptr, (i64, i64, i64, vector<4xi1>, vector<32xi1>) -> vector<4xi1>
  // CHECK-NEXT: ( 0, 0, 1, 0 )
  vector.print %twice : vector<4xi1>
  return
}
