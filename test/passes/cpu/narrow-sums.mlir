// Sums that have no packed factor use dot products too.
// RUN: polyhex compile %s --target x86-64-v3 --emit asm | FileCheck %s --implicit-check-not=vpmulld
// RUN: polyhex check %s
// RUN: %if qemu-aarch64 %{ polyhex check %s --target aarch64-i8mm --rounds 3 %}

// CHECK-LABEL: {{^}}filter:
// CHECK: vpmaddwd
func.func @filter(%x: memref<222xi16>, %taps: memref<31xi16>, %y: memref<192xi32> {llvm.noalias}) {
  affine.for %i = 0 to 192 {
    affine.for %t = 0 to 31 {
      %a = affine.load %x[%i + %t] : memref<222xi16>
      %b = affine.load %taps[%t] : memref<31xi16>
      %sample = arith.extsi %a : i16 to i32
      %weight = arith.extsi %b : i16 to i32
      %product = arith.muli %sample, %weight : i32
      %old = affine.load %y[%i] : memref<192xi32>
      %new = arith.addi %old, %product : i32
      affine.store %new, %y[%i] : memref<192xi32>
    }
  }
  return
}

// CHECK-LABEL: {{^}}blocks:
// CHECK: vpmaddwd
func.func @blocks(%x: memref<8x512xi8>, %sums: memref<32xi32> {llvm.noalias}) {
  %zero = arith.constant 0 : i32
  affine.for %block = 0 to 32 {
    %all = affine.for %r = 0 to 8 iter_args(%above = %zero) -> i32 {
      %row = affine.for %c = 0 to 16 iter_args(%old = %above) -> i32 {
        %byte = affine.load %x[%r, %block * 16 + %c] : memref<8x512xi8>
        %pixel = arith.extui %byte : i8 to i32
        %new = arith.addi %old, %pixel : i32
        affine.yield %new : i32
      }
      affine.yield %row : i32
    }
    affine.store %all, %sums[%block] : memref<32xi32>
  }
  return
}
