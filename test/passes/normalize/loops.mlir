// A loop that counts becomes an scf.for on index. One that may wrap, or stop early, stays.
// RUN: polyhex-opt %s --polyhex-configure=target=hexagon-v66 --ctl-to-scf --structure-branches --lower-index \
// RUN:   --promote-scalars --simplify --cse --count-loops --simplify | FileCheck %s
// RUN: polyhex check %s --target hexagon-v66 --rounds 3
// RUN: polyhex check %s --rounds 3

// CHECK-LABEL: @pointer
// CHECK: scf.for %[[I:.*]] = %c0 to %c64 step %c1 {
// CHECK:   %[[SCALED:.*]] = arith.muli %[[I]], %c3
// CHECK:   %[[P:.*]] = arith.addi %[[SCALED]], %c5
// CHECK:   memref.load %arg0[%[[P]]]
// CHECK:   memref.store %{{.*}}, %arg1[%[[I]]]
// CHECK: return %c197
func.func @pointer(%a: memref<200xi16>, %b: memref<64xi16>) -> index {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %c3 = index.constant 3
  %c5 = index.constant 5
  %n = index.constant 64
  %r:2 = scf.while (%i = %c0, %p = %c5) : (index, index) -> (index, index) {
    %more = index.cmp ne(%i, %n)
    scf.condition(%more) %i, %p : index, index
  } do {
  ^bb0(%i: index, %p: index):
    %x = memref.load %a[%p] : memref<200xi16>
    memref.store %x, %b[%i] : memref<64xi16>
    %j = index.add %i, %c1
    %q = index.add %p, %c3
    scf.yield %j, %q : index, index
  }
  return %r#1 : index
}

// A do-while runs once even if its bound is not ahead.
// CHECK-LABEL: @do_while
// CHECK: %[[ONCE:.*]] = arith.maxsi %{{.*}}, %c1_i32
// CHECK: %[[END:.*]] = arith.index_cast %[[ONCE]]
// CHECK: scf.for %{{.*}} = %c0 to %[[END]] step %c1 iter_args(%{{[^,]*}}) -> (i32) {
func.func @do_while(%a: memref<128xi32>, %count: memref<i8>) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %byte = memref.load %count[] : memref<i8>
  %n = arith.extsi %byte : i8 to i32
  %r:2 = scf.while (%i = %zero, %sum = %zero) : (i32, i32) -> (i32, i32) {
    %at = arith.index_cast %i : i32 to index
    %x = memref.load %a[%at] : memref<128xi32>
    %more = arith.addi %sum, %x : i32
    %j = arith.addi %i, %one : i32
    %again = arith.cmpi sgt, %n, %j : i32
    scf.condition(%again) %j, %more : i32, i32
  } do {
  ^bb0(%i: i32, %sum: i32):
    scf.yield %i, %sum : i32, i32
  }
  return %r#1 : i32
}

// CHECK-LABEL: @downward_in_memory
// CHECK-NOT: memref.alloca
// CHECK: scf.for %{{.*}} = %c0 to %c100 step %c3 {
func.func @downward_in_memory(%a: memref<100xindex>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %last = arith.constant 99 : index
  %cell = memref.alloca() : memref<index>
  memref.store %last, %cell[] : memref<index>
  scf.while : () -> () {
    %i = memref.load %cell[] : memref<index>
    %more = arith.cmpi sge, %i, %c0 : index
    scf.condition(%more)
  } do {
    %i = memref.load %cell[] : memref<index>
    memref.store %i, %a[%i] : memref<100xindex>
    %j = arith.subi %i, %c3 : index
    memref.store %j, %cell[] : memref<index>
    scf.yield
  }
  return
}

// CHECK-LABEL: @break_in_branches
// CHECK-NOT: cf.
// CHECK: scf.for %[[I:.*]] = %c0 to %c4 step %c1 {
// CHECK-NEXT: scf.for %[[J:.*]] = %c0 to %c40 step %c1 {
// CHECK-NEXT: memref.store %arg1, %arg0[%[[I]], %[[J]]]
func.func @break_in_branches(%a: memref<4x40xi8>, %x: i8) {
  %true = arith.constant true
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c40 = arith.constant 40 : index
  cf.br ^head(%c0 : index)
^head(%i: index):
  %finished = arith.cmpi uge, %i, %c4 : index
  cf.cond_br %finished, ^exit, ^body
^body:
  %end = ctl.while (%j = %c0) : (index) -> index {
    ctl.yield %true, %j : i1, index
  } do (%j) as %row {
    %done = arith.cmpi eq, %j, %c40 : index
    ctl.if %done {
      ctl.break %row, %j : index
    }
    memref.store %x, %a[%i, %j] : memref<4x40xi8>
    %k = arith.addi %j, %c1 : index
    ctl.yield %k : index
  }
  %next = arith.addi %i, %c1 : index
  cf.br ^head(%next : index)
^exit:
  return
}

// The counter steps over 127, and comes round several times before it stops.
// CHECK-LABEL: @wraps
// CHECK: scf.while
func.func @wraps() -> i32 {
  %first = arith.constant 100 : i8
  %step = arith.constant 7 : i8
  %bound = arith.constant 127 : i8
  %one = arith.constant 1 : i32
  %r:2 = scf.while (%i = %first, %n = %one) : (i8, i32) -> (i8, i32) {
    %more = arith.cmpi slt, %i, %bound : i8
    scf.condition(%more) %i, %n : i8, i32
  } do {
  ^bb0(%i: i8, %n: i32):
    %j = arith.addi %i, %step : i8
    %m = arith.addi %n, %one : i32
    scf.yield %j, %m : i8, i32
  }
  return %r#1 : i32
}

// The bound may be behind the counter, which then reaches it by wrapping.
// CHECK-LABEL: @may_start_beyond
// CHECK: scf.while
func.func @may_start_beyond(%ends: memref<i8>) -> i32 {
  %first = arith.constant 100 : i8
  %step = arith.constant 1 : i8
  %one = arith.constant 1 : i32
  %bound = memref.load %ends[] : memref<i8>
  %r:2 = scf.while (%i = %first, %n = %one) : (i8, i32) -> (i8, i32) {
    %more = arith.cmpi ne, %i, %bound : i8
    scf.condition(%more) %i, %n : i8, i32
  } do {
  ^bb0(%i: i8, %n: i32):
    %j = arith.addi %i, %step : i8
    %m = arith.addi %n, %one : i32
    scf.yield %j, %m : i8, i32
  }
  return %r#1 : i32
}

// Were the counter to wrap here, it would be a subscript out of bounds.
// CHECK-LABEL: @bounded_by_a_subscript
// CHECK: scf.for %{{.*}} = %c0 to %{{.*}} step %c2 {
func.func @bounded_by_a_subscript(%a: memref<?xi16>, %x: i16) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = memref.dim %a, %c0 : memref<?xi16>
  %r = scf.while (%i = %c0) : (index) -> index {
    %more = arith.cmpi ult, %i, %n : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%i: index):
    memref.store %x, %a[%i] : memref<?xi16>
    %j = arith.addi %i, %c2 : index
    scf.yield %j : index
  }
  return
}

// The first subscript is widened. The second wraps in its byte, and is not.
// CHECK-LABEL: @narrow_subscripts
// CHECK: scf.for %[[I:.*]] = %c0 to %c60 step %c1 {
// CHECK-DAG: arith.muli %[[I]], %c2 overflow<nsw> : index
// CHECK-DAG: arith.muli %{{.*}}, %c5_i8 : i8
func.func @narrow_subscripts(%a: memref<120xi32>, %b: memref<256xi32>) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c2 = arith.constant 2 : i8
  %c5 = arith.constant 5 : i8
  %n = arith.constant 60 : i8
  scf.for %i = %c0 to %n step %c1 : i8 {
    %double = arith.muli %i, %c2 : i8
    %from = arith.index_cast %double : i8 to index
    %x = memref.load %a[%from] : memref<120xi32>
    %wrapped = arith.muli %i, %c5 : i8
    %to = arith.index_castui %wrapped : i8 to index
    memref.store %x, %b[%to] : memref<256xi32>
  }
  return
}

// CHECK-LABEL: @coalesced
// CHECK: scf.for %[[I:.*]] = %c0 to %c3 step %c1 {
// CHECK-NEXT: scf.for %[[J:.*]] = %c0 to %c20 step %c1 {
// CHECK-NEXT: memref.load %arg0[%[[I]], %[[J]]]
func.func @coalesced(%a: memref<3x20xi32>, %b: memref<20x3x2xi32>) {
  affine.for %p = 0 to 60 {
    %x = affine.load %a[%p floordiv 20, %p mod 20] : memref<3x20xi32>
    affine.for %k = 0 to 2 {
      affine.store %x, %b[%p mod 20, %p floordiv 20, %k] : memref<20x3x2xi32>
    }
  }
  return
}
