// RUN: polyhex explain %s --target x86-64-v4 | FileCheck %s --implicit-check-not='not vectorized'
// RUN: polyhex check %s
// RUN: polyhex check %s --target hexagon-v66 --rounds 3
// RUN: %if qemu-aarch64 %{ polyhex check %s --target aarch64 --rounds 3 %}

// CHECK-LABEL: @hashes
// CHECK: vectorized with
func.func @hashes(%text: memref<300xi8>, %out: memref<300xi32> {llvm.noalias}) {
  %c7 = arith.constant 7 : i32
  %c31 = arith.constant 31 : i32
  affine.for %i = 0 to 300 iter_args(%hash = %c7) -> i32 {
    %byte = affine.load %text[%i] : memref<300xi8>
    %letter = arith.extui %byte : i8 to i32
    %scaled = arith.muli %hash, %c31 : i32
    %next = arith.addi %scaled, %letter : i32
    affine.store %next, %out[%i] : memref<300xi32>
    affine.yield %next : i32
  }
  return
}

// Extreme scores wrap when the gap is subtracted.
// CHECK-LABEL: @gaps
// CHECK: vectorized with
func.func @gaps(%scores: memref<300xi16>, %row: memref<301xi16> {llvm.noalias}, %gap: i16) {
  affine.for %i = 0 to 300 {
    %score = affine.load %scores[%i] : memref<300xi16>
    %left = affine.load %row[%i] : memref<301xi16>
    %skipped = arith.subi %left, %gap : i16
    %best = arith.maxsi %skipped, %score : i16
    affine.store %best, %row[%i + 1] : memref<301xi16>
  }
  return
}
