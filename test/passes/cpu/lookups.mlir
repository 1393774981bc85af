// RUN: polyhex compile %s --target x86-64-v4 --emit asm | FileCheck %s --implicit-check-not=gather
// RUN: polyhex check %s

// CHECK-LABEL: {{^}}palette:
// CHECK: vperm{{[it]}}2
func.func @palette(%keys: memref<200xi8>, %table: memref<20xf32>, %out: memref<200xf32> {llvm.noalias}) {
  %c20 = arith.constant 20 : i8
  affine.for %i = 0 to 200 {
    %byte = affine.load %keys[%i] : memref<200xi8>
    %key = arith.remui %byte, %c20 : i8
    %at = arith.index_castui %key : i8 to index
    %entry = memref.load %table[%at] : memref<20xf32>
    affine.store %entry, %out[%i] : memref<200xf32>
  }
  return
}
