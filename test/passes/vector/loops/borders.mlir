// However a border or a delay is spelled, the bulk of the row is plain vector loads and stores.
// RUN: polyhex explain %s --target x86-64-v3 | FileCheck %s
// RUN: polyhex explain %s --target hexagon-v66 | FileCheck %s
// RUN: polyhex check %s --target hexagon-v66 --rounds 3
// RUN: polyhex check %s --rounds 3

!rows = memref<4x512xi8>

// CHECK-LABEL: @tested_for_equality
// CHECK: uses on vector<{{32|64|128}}xi8>: {{([a-z]+, )*}}load, {{([a-z]+, )*}}store
func.func @tested_for_equality(%a: !rows {llvm.noalias, llvm.align = 128 : i64}, %o: !rows {llvm.noalias, llvm.align = 128 : i64}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = arith.constant 512 : index
  %last = arith.constant 511 : index
  scf.for %y = %c0 to %c4 step %c1 {
    scf.for %x = %c0 to %n step %c1 {
      %v = memref.load %a[%y, %x] : !rows
      %m = arith.subi %x, %c1 : index
      %p = arith.addi %x, %c1 : index
      %q = arith.cmpi eq, %x, %c0 : index
      %i = arith.select %q, %c0, %m : index
      %w = arith.cmpi eq, %x, %last : index
      %j = arith.select %w, %last, %p : index
      %l = memref.load %a[%y, %i] : !rows
      %h = memref.load %a[%y, %j] : !rows
      %s = arith.addi %l, %h : i8
      %u = arith.xori %s, %v : i8
      memref.store %u, %o[%y, %x] : !rows
    }
  }
  return
}

// CHECK-LABEL: @periodic
// CHECK: uses on vector<{{32|64|128}}xi8>: {{([a-z]+, )*}}load, {{([a-z]+, )*}}store
func.func @periodic(%a: !rows {llvm.noalias, llvm.align = 128 : i64}, %o: !rows {llvm.noalias, llvm.align = 128 : i64}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = arith.constant 512 : index
  scf.for %y = %c0 to %c4 step %c1 {
    scf.for %x = %c0 to %n step %c1 {
      %v = memref.load %a[%y, %x] : !rows
      %m = arith.subi %x, %c1 : index
      %p = arith.addi %x, %c1 : index
      %mm = arith.addi %m, %n : index
      %i = arith.remui %mm, %n : index
      %j = arith.remui %p, %n : index
      %l = memref.load %a[%y, %i] : !rows
      %h = memref.load %a[%y, %j] : !rows
      %s = arith.addi %l, %h : i8
      %u = arith.xori %s, %v : i8
      memref.store %u, %o[%y, %x] : !rows
    }
  }
  return
}

// CHECK-LABEL: @delayed
// CHECK: uses on vector<{{32|64|128}}xi8>: {{([a-z]+, )*}}load, {{([a-z]+, )*}}store
func.func @delayed(%a: !rows {llvm.noalias, llvm.align = 128 : i64}, %o: !rows {llvm.noalias, llvm.align = 128 : i64}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = arith.constant 512 : index
  %last = arith.constant 511 : index
  scf.for %y = %c0 to %c4 step %c1 {
    %first = memref.load %a[%y, %c0] : !rows
    %r = scf.for %x = %c0 to %n step %c1 iter_args(%l = %first) -> i8 {
      %v = memref.load %a[%y, %x] : !rows
      %p = arith.addi %x, %c1 : index
      %j = arith.minsi %p, %last : index
      %h = memref.load %a[%y, %j] : !rows
      %s = arith.addi %l, %h : i8
      %u = arith.xori %s, %v : i8
      memref.store %u, %o[%y, %x] : !rows
      scf.yield %v : i8
    }
  }
  return
}

// CHECK-LABEL: @overwritten
// CHECK: uses on vector<{{32|64|128}}xi8>: {{([a-z]+, )*}}load, {{([a-z]+, )*}}store
func.func @overwritten(%a: !rows {llvm.noalias, llvm.align = 128 : i64}, %o: !rows {llvm.noalias, llvm.align = 128 : i64}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = arith.constant 512 : index
  %t = arith.constant 77 : i8
  scf.for %y = %c0 to %c4 step %c1 {
    scf.for %x = %c0 to %n step %c1 {
      %v = memref.load %a[%y, %x] : !rows
      %q = arith.cmpi sgt, %v, %t : i8
      memref.store %v, %o[%y, %x] : !rows
      scf.if %q {
        memref.store %t, %o[%y, %x] : !rows
      }
    }
  }
  return
}
