// What the source guards by a test, or by a loop that does not run, must not trap or mislead LLVM.
// RUN: polyhex check %s --rounds 1 --function remainder_in_loop --arg 2=0 --arg 3=0 --target hexagon-v66
// RUN: polyhex check %s --rounds 1 --function long_shift --target hexagon-v66
// RUN: polyhex check %s --rounds 1 --function affine_remainder --arg 3=0
// RUN: polyhex check %s --rounds 1 --function llvm_remainder --arg 3=0
// RUN: polyhex-opt %s --hoist-invariants | FileCheck %s --check-prefix=HOIST
// RUN: polyhex-opt %s --define-conditions | FileCheck %s --check-prefix=FREEZE
// RUN: polyhex check %s --rounds 2 --function unselected_poison --target hexagon-v66

// HOIST-LABEL: @remainder_in_loop
// HOIST:       scf.for
// HOIST-NEXT:    arith.remui

// FREEZE:      %[[SIZE:.*]] = math.absi
// FREEZE-NEXT: llvm.freeze %[[SIZE]]

func.func @remainder_in_loop(%a: memref<64xi32>, %x: i32, %d: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = arith.constant 0 : i32
  scf.for %i = %c0 to %n step %c1 {
    %r = arith.remui %x, %d : i32
    memref.store %r, %a[%i] : memref<64xi32>
  }
  %zero = arith.cmpi eq, %d, %z : i32
  %v = arith.extui %zero : i1 to i32
  return %v : i32
}

// The inner bound is poison where that loop is not reached.
func.func private @guarded_shift(%a: memref<64xi32>, %b: memref<64xi32>, %s: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %six = arith.constant 6 : i32
  %ok = arith.cmpi sle, %s, %six : i32
  affine.for %i = 0 to 64 {
    %x = affine.load %a[%i] : memref<64xi32>
    %y = arith.addi %x, %one : i32
    affine.store %y, %a[%i] : memref<64xi32>
    scf.if %ok {
      %p = arith.shli %one, %s : i32
      %size = math.absi %p : i32
      %n = arith.index_cast %size : i32 to index
      scf.for %j = %c0 to %n step %c1 {
        %u = memref.load %b[%j] : memref<64xi32>
        %w = arith.addi %u, %y : i32
        memref.store %w, %b[%j] : memref<64xi32>
      }
    }
  }
  return
}
func.func @long_shift(%a: memref<64xi32>, %b: memref<64xi32>) {
  %s = arith.constant 40 : i32
  call @guarded_shift(%a, %b, %s) : (memref<64xi32>, memref<64xi32>, i32) -> ()
  return
}

func.func @affine_remainder(%a: memref<64xi32>, %b: memref<64xi32>, %n: index, %d: index) {
  %c0 = arith.constant 0 : index
  %ok = arith.cmpi sgt, %d, %c0 : index
  affine.for %i = 0 to 64 {
    scf.if %ok {
      %q = affine.apply affine_map<()[s0, s1] -> (s0 mod s1)>()[%n, %d]
      %v = memref.load %b[%q] : memref<64xi32>
      affine.store %v, %a[%i] : memref<64xi32>
    }
  }
  return
}

func.func @llvm_remainder(%a: memref<64xi32>, %b: memref<64xi32>, %n: index, %d: index) {
  %c0 = arith.constant 0 : index
  %ok = arith.cmpi sgt, %d, %c0 : index
  affine.for %i = 0 to 64 {
    scf.if %ok {
      %q0 = arith.index_cast %n : index to i64
      %q1 = arith.index_cast %d : index to i64
      %q2 = llvm.urem %q0, %q1 : i64
      %q = arith.index_cast %q2 : i64 to index
      %v = memref.load %b[%q] : memref<64xi32>
      affine.store %v, %a[%i] : memref<64xi32>
    }
  }
  return
}

// The lanes that the select does not take are poison.
func.func @unselected_poison(%a: memref<32xi32>, %b: memref<32xi32>) {
  %c0 = arith.constant 0 : index
  %x = vector.load %a[%c0] : memref<32xi32>, vector<32xi32>
  %z = arith.constant dense<0> : vector<32xi32>
  %w = arith.constant dense<123456789> : vector<32xi32>
  %s = arith.constant dense<40> : vector<32xi32>
  %ok = arith.cmpi eq, %x, %w : vector<32xi32>
  %y = arith.shli %x, %s : vector<32xi32>
  %t = arith.cmpi sgt, %y, %z : vector<32xi32>
  %u = arith.cmpi sgt, %x, %z : vector<32xi32>
  %c = arith.select %ok, %t, %u : vector<32xi1>, vector<32xi1>
  vector.maskedstore %b[%c0], %c, %x : memref<32xi32>, vector<32xi1>, vector<32xi32>
  return
}

// This shift is within the host's index, so later passes may still compute the bound.
// FREEZE-LABEL: @sign_of_index
// FREEZE-NOT:   llvm.freeze
func.func private @sign_of_index(%n: index, %cell: memref<index>) {
  %c1 = arith.constant 1 : index
  %c63 = arith.constant 63 : index
  %sign = arith.shrsi %n, %c63 : index
  scf.for %i = %sign to %c1 step %c1 {
    memref.store %i, %cell[] : memref<index>
  }
  return
}
