// A file may carry a schedule for upstream's transform interpreter, which changes no result.
// RUN: polyhex run %s | FileCheck %s
// RUN: polyhex explain %s | FileCheck %s --check-prefix=NOTE

// CHECK: 42
// NOTE: sequences of the transform dialect are not applied
func.func @main() {
  %answer = arith.constant 42 : i32
  vector.print %answer : i32
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %prints = transform.structured.match ops{["vector.print"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
