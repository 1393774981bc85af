// RUN: not polyhex run %s | FileCheck %s
// RUN: not polyhex run %s --target hexagon-v66 | FileCheck %s

// CHECK: before
// CHECK-NEXT: it does not hold
// CHECK-NOT: after
func.func @main() {
  %false = arith.constant false
  vector.print str "before\n"
  cf.assert %false, "it does not hold"
  vector.print str "after\n"
  return
}
