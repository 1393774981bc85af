// Searches look ahead in vectors.
// RUN: polyhex compile %s --target x86-64-v3 --emit asm | FileCheck %s
// RUN: polyhex check %s --size 389
// RUN: polyhex check %s --size 0 --rounds 1 --function find
// RUN: polyhex check %s --function common_prefix --size 70 --arg 2=100000 --rounds 2
// RUN: polyhex check %s --target hexagon-v66 --size 389 --rounds 3

// CHECK-LABEL: {{^}}find:
// CHECK: vpcmpeqd {{.*}}ymm
func.func @find(%a: memref<?xi32>, %key: i32) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : memref<?xi32>
  %r = ctl.for %i = %c0 to %n step %c1 iter_args(%at = %n) -> (index) as %l {
    %x = memref.load %a[%i] : memref<?xi32>
    %hit = arith.cmpi eq, %x, %key : i32
    ctl.if %hit {
      ctl.break %l, %i : index
    }
    ctl.yield %at : index
  }
  return %r : index
}

// Nothing is stored past the place where a row ends.
// CHECK-LABEL: {{^}}copy_rows:
// CHECK: vpcmpeqd {{.*}}ymm
func.func @copy_rows(%grid: memref<8x800xi32>, %o: memref<8x800xi32> {llvm.noalias}, %key: i32) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c800 = arith.constant 800 : index
  %zero = arith.constant 0 : i32
  %row = ctl.scope -> (index) as %return {
    ctl.for %i = %c0 to %c8 step %c1 as %rows {
      ctl.for %j = %c0 to %c800 step %c1 {
        %x = memref.load %grid[%i, %j] : memref<8x800xi32>
        %ends_row = arith.cmpi eq, %x, %zero : i32
        ctl.if %ends_row {
          ctl.continue %rows
        }
        memref.store %x, %o[%i, %j] : memref<8x800xi32>
        %found = arith.cmpi eq, %x, %key : i32
        ctl.if %found {
          ctl.break %return, %i : index
        }
      }
    }
    ctl.yield %c8 : index
  }
  return %row : index
}

// The count may exceed the arrays, if they differ before they end.
// CHECK-LABEL: {{^}}common_prefix:
// CHECK: vpcmpeqb {{.*}}ymm
func.func @common_prefix(%a: memref<?xi8>, %b: memref<?xi8>, %n: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %t = arith.constant true
  %f = arith.constant false
  %r:2 = scf.while (%i = %c0, %go = %t) : (i32, i1) -> (i32, i1) {
    %in = arith.cmpi slt, %i, %n : i32
    %c = arith.andi %in, %go : i1
    scf.condition(%c) %i, %go : i32, i1
  } do {
  ^bb0(%i: i32, %go: i1):
    %j = arith.index_cast %i : i32 to index
    %x = memref.load %a[%j] : memref<?xi8>
    %y = memref.load %b[%j] : memref<?xi8>
    %same = arith.cmpi eq, %x, %y : i8
    %next = arith.addi %i, %c1 : i32
    scf.yield %next, %same : i32, i1
  }
  return %r#0 : i32
}

// One test is decided before the loop, in a branch.
func.func @decided_before(%a: memref<300xi8>, %k: memref<?xi32>, %c: i1) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 299 : index
  %z = arith.constant 0 : i8
  %z32 = arith.constant 0 : i32
  %false = arith.constant false
  %ok = scf.if %c -> i1 {
    %x = memref.load %k[%c0] : memref<?xi32>
    %t = arith.cmpi sgt, %x, %z32 : i32
    scf.yield %t : i1
  } else { scf.yield %false : i1 }
  %r = scf.while (%i = %c0) : (index) -> index {
    %v = memref.load %a[%i] : memref<300xi8>
    %t = arith.cmpi ne, %v, %z : i8
    %in = arith.cmpi slt, %i, %n : index
    %u = arith.andi %t, %in : i1
    %w = arith.andi %u, %ok : i1
    scf.condition(%w) %i : index
  } do { ^bb0(%i: index):
    %j = arith.addi %i, %c1 : index
    scf.yield %j : index
  }
  return %r : index
}
