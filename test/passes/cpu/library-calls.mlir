// RUN: polyhex compile %s --target x86-64-v3 --emit llvm -o - | FileCheck %s
// RUN: polyhex check %s --rounds 1 --threads 2

// The whole vectors call in a loop, and each thread has its own lanes in memory.
// CHECK-LABEL: @powers
// CHECK-NOT: @llvm.pow.v
// CHECK: call float @llvm.pow.f32
// CHECK-NOT: @llvm.pow.v
func.func @powers(%out: memref<102400xf32> {llvm.noalias}, %x: memref<102400xf32> {llvm.noalias}) {
  %base = arith.constant 1.5 : f32
  affine.for %i = 0 to 102400 {
    %own = affine.load %x[%i] : memref<102400xf32>
    %power = math.powf %base, %own : f32
    affine.store %power, %out[%i] : memref<102400xf32>
  }
  return
}
