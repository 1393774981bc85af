// Sums over weights in panels stay in registers, and the next panel is fetched meanwhile.
// RUN: polyhex explain %s --target x86-64-v4 --script | FileCheck %s --check-prefix SCRIPT
// RUN: polyhex compile %s --target x86-64-v4 --emit asm | FileCheck %s --implicit-check-not=call
// RUN: polyhex check %s --rounds 2
// RUN: python3 %root/test/passes/schedule/Inputs/replay.py %s --emit mlir --flags="--target x86-64-v4"

// SCRIPT-LABEL: @panels
// SCRIPT: "interleave
// CHECK-LABEL: {{^}}panels:
// CHECK: prefetcht1
func.func @panels(%x: memref<29x128xf32>, %w: memref<4x128x64xf32>, %y: memref<29x256xf32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  affine.for %p = 0 to 4 {
    affine.for %i = 0 to 29 {
      affine.for %j = 0 to 64 {
        %sum = affine.for %k = 0 to 128 iter_args(%old = %zero) -> f32 {
          %a = affine.load %x[%i, %k] : memref<29x128xf32>
          %b = affine.load %w[%p, %k, %j] : memref<4x128x64xf32>
          %product = arith.mulf %a, %b : f32
          %new = arith.addf %old, %product : f32
          affine.yield %new : f32
        }
        affine.store %sum, %y[%i, %p * 64 + %j] : memref<29x256xf32>
      }
    }
  }
  return
}

// The 49 taps stay a loop: unrolled in each row of the tile, they would be cut into functions.
// SCRIPT-LABEL: @seven_by_seven
// SCRIPT: "interleave
// CHECK-LABEL: {{^}}seven_by_seven:
// CHECK-NOT: prefetch
func.func @seven_by_seven(%x: memref<19x19xf32>, %w: memref<7x7x64xf32>, %y: memref<7x7x64xf32> {llvm.noalias}) {
  affine.for %r = 0 to 7 {
    affine.for %c = 0 to 7 {
      affine.for %o = 0 to 64 {
        affine.for %u = 0 to 7 {
          affine.for %v = 0 to 7 {
            %a = affine.load %x[%r * 2 + %u, %c * 2 + %v] : memref<19x19xf32>
            %b = affine.load %w[%u, %v, %o] : memref<7x7x64xf32>
            %old = affine.load %y[%r, %c, %o] : memref<7x7x64xf32>
            %product = arith.mulf %a, %b : f32
            %new = arith.addf %old, %product : f32
            affine.store %new, %y[%r, %c, %o] : memref<7x7x64xf32>
          }
        }
      }
    }
  }
  return
}

// The loop over time repeats a recurrence, and sums nothing. Its rows run side by side.
// SCRIPT-LABEL: @recurrence
// SCRIPT: "jam
// CHECK-LABEL: {{^}}recurrence:
func.func @recurrence(%p: memref<40x100xf32>, %r: f32) {
  affine.for %t = 0 to 3 {
    affine.for %i = 0 to 40 {
      affine.for %j = 1 to 100 {
        %left = affine.load %p[%i, %j - 1] : memref<40x100xf32>
        %next = arith.divf %r, %left : f32
        affine.store %next, %p[%i, %j] : memref<40x100xf32>
      }
    }
  }
  return
}

// An update in place that only reads ahead is a vector loop.
// SCRIPT-LABEL: @tree
// SCRIPT-NOT: "jam
// CHECK-LABEL: {{^}}tree:
// CHECK: vmulpd {{.*}}zmm
func.func @tree(%values: memref<101xf64>) {
  affine.for %t = 0 to 100 {
    affine.for %j = 0 to affine_map<(t) -> (100 - t)>(%t) {
      %down = affine.load %values[%j] : memref<101xf64>
      %up = affine.load %values[%j + 1] : memref<101xf64>
      %both = arith.mulf %down, %up : f64
      affine.store %both, %values[%j] : memref<101xf64>
    }
  }
  return
}
