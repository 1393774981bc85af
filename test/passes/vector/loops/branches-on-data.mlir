// RUN: polyhex explain %s --target x86-64-v4 | FileCheck %s --implicit-check-not gather
// RUN: polyhex check %s --rounds 2 --function uniform_load --arg 0=100 --arg 1=4 --arg 2=3 --arg 3=37
// RUN: polyhex check %s --rounds 1 --function uniform_load --arg 0=100 --arg 1=4 --arg 2=100000000 --arg 3=100
// RUN: polyhex check %s --rounds 2 --function both_extremes

// The element exists only if some iteration takes the branch.
// CHECK-LABEL: @uniform_load
// CHECK: vectorized with
func.func @uniform_load(%row: memref<?xi32> {llvm.noalias}, %table: memref<?xi32> {llvm.noalias}, %at: index, %from: index) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %row, %c0 : memref<?xi32>
  affine.for %j = 0 to %n {
    %old = affine.load %row[%j] : memref<?xi32>
    %is_late = arith.cmpi sle, %from, %j : index
    %is_odd = arith.trunci %old : i32 to i1
    %both = arith.andi %is_late, %is_odd : i1
    scf.if %both {
      %gain = memref.load %table[%at] : memref<?xi32>
      %new = arith.addi %old, %gain : i32
      affine.store %new, %row[%j] : memref<?xi32>
    }
  }
  return
}

// The second branch need not load again what the first has.
// CHECK-LABEL: @both_extremes
// CHECK: vectorized with
func.func @both_extremes(%x: memref<300xf32>) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %first = affine.load %x[0] : memref<300xf32>
  %found:4 = affine.for %j = 0 to 300 iter_args(%least = %first, %trough = %zero, %most = %first, %crest = %zero) -> (f32, i32, f32, i32) {
    %own = affine.load %x[%j] : memref<300xf32>
    %is_less = arith.cmpf olt, %own, %least : f32
    %low:2 = scf.if %is_less -> (f32, i32) {
      %again = affine.load %x[%j] : memref<300xf32>
      %place = arith.index_cast %j : index to i32
      scf.yield %again, %place : f32, i32
    } else {
      scf.yield %least, %trough : f32, i32
    }
    %is_more = arith.cmpf ogt, %own, %most : f32
    %high:2 = scf.if %is_more -> (f32, i32) {
      %again = affine.load %x[%j] : memref<300xf32>
      %place = arith.index_cast %j : index to i32
      scf.yield %again, %place : f32, i32
    } else {
      scf.yield %most, %crest : f32, i32
    }
    affine.yield %low#0, %low#1, %high#0, %high#1 : f32, i32, f32, i32
  }
  return %found#1, %found#3 : i32, i32
}
