// RUN: polyhex-opt %s --inline-into-loops | FileCheck %s --check-prefix=IR
// RUN: polyhex run %s | FileCheck %s

func.func private @square(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}

func.func private @fourth(%x: i32) -> i32 {
  %y = call @square(%x) : (i32) -> i32
  %z = call @square(%y) : (i32) -> i32
  return %z : i32
}

func.func private @factorial(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %more = arith.cmpi sgt, %n, %one : i32
  %result = scf.if %more -> i32 {
    %less = arith.subi %n, %one : i32
    %rest = func.call @factorial(%less) : (i32) -> i32
    %product = arith.muli %n, %rest : i32
    scf.yield %product : i32
  } else {
    scf.yield %one : i32
  }
  return %result : i32
}

// IR-LABEL: @main
// IR: call @square
// IR: scf.for
// IR-NEXT: arith.muli
// IR-NEXT: arith.muli
// IR-NEXT: call @factorial
func.func @main() {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %four = call @square(%two) : (i32) -> i32
  scf.for %i = %two to %four step %one : i32 {
    %power = func.call @fourth(%i) : (i32) -> i32
    %product = func.call @factorial(%i) : (i32) -> i32
    %sum = arith.addi %power, %product : i32
    // CHECK: 18
    // CHECK-NEXT: 87
    vector.print %sum : i32
  }
  return
}
