// Valid ops that upstream's conversions refuse or get wrong.
// RUN: polyhex check %s --rounds 2
// RUN: polyhex check %s --rounds 2 --target hexagon-v66
// RUN: polyhex compile %s -O0 --emit llvm -o - | FileCheck %s

func.func @unreachable_blocks(%x: i32) -> i32 {
  %true = arith.constant true
  cf.cond_br %true, ^taken, ^never
^taken:
  return %x : i32
^never:
  ub.unreachable
^orphan:
  %y = arith.addi %y, %x : i32
  return %y : i32
}

func.func @atomic_odd_width(%a: i32) -> (i32, i1) {
  %cell = memref.alloca() : memref<2xi24>
  %c1 = arith.constant 1 : index
  %x = arith.trunci %a : i32 to i24
  memref.store %x, %cell[%c1] : memref<2xi24>
  %first = memref.atomic_rmw addi %x, %cell[%c1] : (i24, memref<2xi24>) -> i24
  %second = memref.atomic_rmw muli %first, %cell[%c1] : (i24, memref<2xi24>) -> i24
  %third = memref.atomic_rmw maxs %second, %cell[%c1] : (i24, memref<2xi24>) -> i24
  %wide = arith.extsi %third : i24 to i32
  %flag = memref.alloca() : memref<i1>
  %bit = arith.trunci %a : i32 to i1
  memref.store %bit, %flag[] : memref<i1>
  %old = memref.atomic_rmw xori %bit, %flag[] : (i1, memref<i1>) -> i1
  %new = memref.load %flag[] : memref<i1>
  return %wide, %new : i32, i1
}

func.func @atomic_with_branch(%m: memref<i32>, %x: i32) -> i32 {
  %r = memref.generic_atomic_rmw %m[] : memref<i32> {
  ^bb0(%old: i32):
    %is_less = arith.cmpi slt, %old, %x : i32
    %new = scf.if %is_less -> i32 {
      %sum = arith.addi %old, %x : i32
      scf.yield %sum : i32
    } else {
      scf.yield %x : i32
    }
    memref.atomic_yield %new : i32
  }
  return %r : i32
}

// CHECK-LABEL: define {{.*}} @hide
// CHECK:       @malloc
// CHECK-NOT:   @llvm.memmove
// CHECK:       @llvm.trap
func.func private @hide(%m: memref<4xi32>) -> memref<*xi32> attributes {no_inline} {
  %hidden = memref.cast %m : memref<4xi32> to memref<*xi32>
  return %hidden : memref<*xi32>
}

func.func @scope_yields(%m: memref<4xi32>) -> i32 {
  %hidden, %at = memref.alloca_scope -> (memref<*xi32>, index) {
    %inner = func.call @hide(%m) : (memref<4xi32>) -> memref<*xi32>
    %rank = memref.rank %inner : memref<*xi32>
    memref.alloca_scope.return %inner, %rank : memref<*xi32>, index
  }
  %again = call @hide(%m) : (memref<4xi32>) -> memref<*xi32>
  %shown = memref.cast %hidden : memref<*xi32> to memref<4xi32>
  %x = memref.load %shown[%at] : memref<4xi32>
  return %x : i32
}
