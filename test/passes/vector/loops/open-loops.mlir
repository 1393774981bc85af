// The loop round a `while` gets the lanes. A lane that has ended keeps its values and reads nothing.
// RUN: polyhex explain %s --target x86-64-v3 | FileCheck %s
// RUN: polyhex check %s
// RUN: polyhex check %s --target hexagon-v66 --rounds 3
// RUN: %if qemu-aarch64 %{ polyhex check %s --target aarch64 --rounds 3 %}

// CHECK-LABEL: @escape
// CHECK: vectorized with
func.func @escape(%starts: memref<100xf32>, %counts: memref<100xi32> {llvm.noalias}) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %most = arith.constant 30 : i32
  %far = arith.constant 1000.0 : f32
  affine.for %i = 0 to 100 {
    %start = affine.load %starts[%i] : memref<100xf32>
    %end:2 = scf.while (%z = %start, %n = %c0) : (f32, i32) -> (f32, i32) {
      %is_near = arith.cmpf olt, %z, %far : f32
      %has_time = arith.cmpi slt, %n, %most : i32
      %goes_on = arith.andi %is_near, %has_time : i1
      scf.condition(%goes_on) %z, %n : f32, i32
    } do {
    ^bb0(%z: f32, %n: i32):
      %square = arith.mulf %z, %z : f32
      %next = arith.addf %square, %start : f32
      %more = arith.addi %n, %c1 : i32
      scf.yield %next, %more : f32, i32
    }
    affine.store %end#1, %counts[%i] : memref<100xi32>
  }
  return
}

// A lane that has ended would divide by zero.
// CHECK-LABEL: @common_divisors
func.func @common_divisors(%xs: memref<50xi16>, %ys: memref<50xi16> {llvm.noalias}) {
  %c0 = arith.constant 0 : i16
  affine.for %i = 0 to 50 {
    %x = affine.load %xs[%i] : memref<50xi16>
    %y = affine.load %ys[%i] : memref<50xi16>
    %end:2 = scf.while (%a = %x, %b = %y) : (i16, i16) -> (i16, i16) {
      %goes_on = arith.cmpi ne, %b, %c0 : i16
      scf.condition(%goes_on) %a, %b : i16, i16
    } do {
    ^bb0(%a: i16, %b: i16):
      %rest = arith.remui %a, %b : i16
      scf.yield %b, %rest : i16, i16
    }
    affine.store %end#0, %ys[%i] : memref<50xi16>
  }
  return
}

// A lane in the padding of a local buffer would never end.
func.func @beside_padding(%a: memref<4x300xi32>, %o: memref<4x300xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %l = arith.constant 299 : index
  %n = arith.constant 300 : index
  %z = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %k = arith.constant 4096 : i32
  %t = memref.alloc() : memref<4x300xi32>
  scf.for %y = %c0 to %c4 step %c1 {
   scf.for %x = %c0 to %n step %c1 {
    %v = memref.load %a[%y, %x] : memref<4x300xi32>
    %w = arith.ori %v, %k : i32
    memref.store %w, %t[%y, %x] : memref<4x300xi32>
  }}
  %u = memref.alloc() : memref<4x300xi32>
  scf.for %y = %c0 to %c4 step %c1 {
   scf.for %x = %c0 to %n step %c1 {
    %xi = arith.index_cast %x : index to i32
    %nn = arith.constant 300 : i32
    %d = arith.subi %nn, %xi : i32
    %v = memref.load %t[%y, %x] : memref<4x300xi32>
    %r:2 = scf.while (%s = %d, %c = %v) : (i32, i32) -> (i32, i32) {
      %b = arith.andi %s, %one : i32
      %e = arith.cmpi eq, %b, %z : i32
      scf.condition(%e) %s, %c : i32, i32
    } do { ^bb0(%s: i32, %c: i32):
      %s2 = arith.shrui %s, %one : i32
      %c2 = arith.addi %c, %s : i32
      scf.yield %s2, %c2 : i32, i32
    }
    memref.store %r#1, %u[%y, %x] : memref<4x300xi32>
  } {polyhex.vectorize = 32}}
  scf.for %y = %c0 to %c4 step %c1 {
   scf.for %x = %c0 to %n step %c1 {
    %m = arith.subi %l, %x : index
    %v = memref.load %u[%y, %m] : memref<4x300xi32>
    memref.store %v, %o[%y, %x] : memref<4x300xi32>
  }}
  memref.dealloc %t : memref<4x300xi32>
  memref.dealloc %u : memref<4x300xi32>
  return
}
