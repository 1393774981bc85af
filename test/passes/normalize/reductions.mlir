// Scalars leave memory, and each update of an accumulator becomes one op.
// RUN: polyhex-opt %s --promote-scalars --simplify --cse --normalize-reductions --simplify | FileCheck %s
// RUN: polyhex check %s --target hexagon-v66 --rounds 3
// RUN: polyhex check %s --rounds 3

// The outer loop does not carry the minimum, which each of its iterations starts anew.
// CHECK-LABEL: @minimum_in_memory
// CHECK-NOT: memref.alloca
// CHECK: affine.for %{{.*}} = 0 to 4 {
// CHECK: affine.for {{.*}} iter_args(%[[LEAST:.*]] = %{{.*}}) -> (i32)
// CHECK-NEXT: %[[X:.*]] = affine.load
// CHECK-NEXT: %[[NEXT:.*]] = arith.minsi %[[LEAST]], %[[X]]
// CHECK-NEXT: affine.yield %[[NEXT]]
func.func @minimum_in_memory(%a: memref<4x70xi32>, %out: memref<4xi32>) {
  %top = arith.constant 1000 : i32
  %cell = memref.alloca() : memref<1xi32>
  affine.for %i = 0 to 4 {
    affine.store %top, %cell[0] : memref<1xi32>
    affine.for %j = 0 to 70 {
      %x = affine.load %a[%i, %j] : memref<4x70xi32>
      %least = affine.load %cell[0] : memref<1xi32>
      %lower = arith.cmpi sgt, %least, %x : i32
      scf.if %lower {
        %again = affine.load %a[%i, %j] : memref<4x70xi32>
        affine.store %again, %cell[0] : memref<1xi32>
      }
    }
    %least = affine.load %cell[0] : memref<1xi32>
    affine.store %least, %out[%i] : memref<4xi32>
  }
  return
}

// Only the buffer that has been filled may be stored to where the source does not store.
// CHECK-LABEL: @conditional_stores
// CHECK: %[[MOST:.*]] = arith.maxui %{{.*}} : i8
// CHECK-NEXT: affine.store %[[MOST]], %arg1
// CHECK: scf.if
// CHECK-NEXT: affine.store %{{.*}}, %arg2
func.func @conditional_stores(%a: memref<5x70xi8>, %filled: memref<70xi8>, %given: memref<70xi8>) {
  %zero = arith.constant 0 : i8
  affine.for %j = 0 to 70 {
    affine.store %zero, %filled[%j] : memref<70xi8>
  }
  affine.for %j = 0 to 69 {
    affine.store %zero, %given[%j] : memref<70xi8>
  }
  affine.for %i = 0 to 5 {
    affine.for %j = 0 to 70 {
      %x = affine.load %a[%i, %j] : memref<5x70xi8>
      %old = affine.load %filled[%j] : memref<70xi8>
      %wide_x = arith.extui %x : i8 to i32
      %wide_old = arith.extui %old : i8 to i32
      %greater = arith.cmpi sgt, %wide_x, %wide_old : i32
      scf.if %greater {
        affine.store %x, %filled[%j] : memref<70xi8>
      }
      %other = affine.load %given[%j] : memref<70xi8>
      %less = arith.cmpi slt, %x, %other : i8
      scf.if %less {
        affine.store %x, %given[%j] : memref<70xi8>
      }
    }
  }
  return
}

// A maximum of halfwords is carried as one, unless its first value is beyond them.
// CHECK-LABEL: @narrow_maximum
// CHECK: iter_args(%[[FITS:.*]] = %{{.*}}, %[[WIDE:.*]] = %{{.*}}) -> (i16, i32)
// CHECK: arith.maxsi %[[FITS]], %{{.*}} : i16
// CHECK: arith.maxsi %[[WIDE]], %{{.*}} : i32
func.func @narrow_maximum(%a: memref<200xi16>) -> (i32, i32) {
  %least = arith.constant -32768 : i32
  %beyond = arith.constant 32768 : i32
  %r:2 = affine.for %i = 0 to 200 iter_args(%m = %least, %n = %beyond) -> (i32, i32) {
    %x = affine.load %a[%i] : memref<200xi16>
    %wide = arith.extsi %x : i16 to i32
    %p = arith.maxsi %wide, %m : i32
    %q = arith.maxsi %wide, %n : i32
    affine.yield %p, %q : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// So is one that is written as a choice.
// CHECK-LABEL: @narrow_choice
// CHECK: arith.maxsi %{{.*}} : i16
func.func @narrow_choice(%a: memref<200xi16>) -> i32 {
  %least = arith.constant -32768 : i32
  %r = affine.for %i = 0 to 200 iter_args(%m = %least) -> i32 {
    %x = affine.load %a[%i] : memref<200xi16>
    %wide = arith.extsi %x : i16 to i32
    %greater = arith.cmpi sgt, %wide, %m : i32
    %p = arith.select %greater, %wide, %m : i32
    affine.yield %p : i32
  }
  return %r : i32
}

// A choice between floats differs from their minimum for NaN and zeros, unless flags exclude those.
// CHECK-LABEL: @floats
// CHECK: arith.minimumf
// CHECK: arith.select
func.func private @floats(%a: memref<50xf32>, %first: f32) -> (f32, f32) {
  %r:2 = affine.for %i = 0 to 50 iter_args(%m = %first, %n = %first) -> (f32, f32) {
    %x = affine.load %a[%i] : memref<50xf32>
    %relaxed = arith.cmpf ogt, %x, %m fastmath<nnan,nsz> : f32
    %p = arith.select %relaxed, %m, %x : f32
    %strict = arith.cmpf olt, %x, %n : f32
    %q = arith.select %strict, %x, %n : f32
    affine.yield %p, %q : f32, f32
  }
  return %r#0, %r#1 : f32, f32
}

// A buffer that a view also reaches stays in memory.
// CHECK-LABEL: @seen_through_a_view
// CHECK: memref.alloca
func.func @seen_through_a_view(%x: i32, %y: i32) -> i32 {
  %cell = memref.alloca() : memref<1xi32>
  %view = memref.collapse_shape %cell [] : memref<1xi32> into memref<i32>
  affine.store %x, %cell[0] : memref<1xi32>
  memref.store %y, %view[] : memref<i32>
  %r = affine.load %cell[0] : memref<1xi32>
  return %r : i32
}
