// RUN: polyhex-opt %s --affine-to-poly --poly-schedule=target=x86-64-v4 | FileCheck %s
// RUN: polyhex check %s --rounds 1 --target x86-64-v3

// Five columns are left after two panels, and they get 8 lanes instead of 64.
// CHECK-LABEL: func @product
// CHECK: poly.mark "vectorize 64"
// CHECK: poly.mark "vectorize 8"
func.func @product(%C: memref<50x133xf32> {llvm.noalias}, %A: memref<50x70xf32> {llvm.noalias},
                   %B: memref<133x70xf32> {llvm.noalias}) {
  affine.for %i = 0 to 50 {
    affine.for %j = 0 to 133 {
      affine.for %k = 0 to 70 {
        %a = affine.load %A[%i, %k] : memref<50x70xf32>
        %b = affine.load %B[%j, %k] : memref<133x70xf32>
        %old = affine.load %C[%i, %j] : memref<50x133xf32>
        %term = arith.mulf %a, %b : f32
        %new = arith.addf %old, %term : f32
        affine.store %new, %C[%i, %j] : memref<50x133xf32>
      }
    }
  }
  return
}
