// A float that is chosen by a comparison keeps its place, its zero's sign and its NaNs.
// RUN: polyhex explain %s --target x86-64-v3 | FileCheck %s --implicit-check-not='not vectorized'
// RUN: polyhex check %s --size 389
// RUN: polyhex check %s --size 3
// RUN: %if qemu-aarch64 %{ polyhex check %s --target aarch64 --size 389 --rounds 3 %}

// CHECK-LABEL: @first_minimum
// CHECK: vectorized with
func.func @first_minimum(%in: memref<?xf32>, %start: f32) -> (f32, index) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %in, %c0 : memref<?xf32>
  %found:2 = affine.for %x = 0 to %n iter_args(%best = %start, %at = %n) -> (f32, index) {
    %key = affine.load %in[%x] : memref<?xf32>
    %is_better = arith.cmpf olt, %key, %best : f32
    %next = arith.select %is_better, %key, %best : f32
    %place = arith.select %is_better, %x, %at : index
    affine.yield %next, %place : f32, index
  }
  return %found#0, %found#1 : f32, index
}

// A NaN takes the place of the greatest, and gives it up to the next key.
// CHECK-LABEL: @both_ends
// CHECK: vectorized with
func.func @both_ends(%in: memref<?xf64>, %start: f64) -> (f64, f64) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %in, %c0 : memref<?xf64>
  %ends:2 = affine.for %x = 0 to %n iter_args(%low = %start, %high = %start) -> (f64, f64) {
    %key = affine.load %in[%x] : memref<?xf64>
    %is_lower = arith.cmpf ole, %key, %low : f64
    %least = arith.select %is_lower, %key, %low : f64
    %stays = arith.cmpf ogt, %high, %key : f64
    %greatest = arith.select %stays, %high, %key : f64
    affine.yield %least, %greatest : f64, f64
  }
  return %ends#0, %ends#1 : f64, f64
}
