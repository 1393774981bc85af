// A nest inside a loop that can break is tiled and vectorized, and gives the same bits.

// RUN: polyhex explain %s --target x86-64-v3 | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: polyhex explain %s --target hexagon-v66 | FileCheck %s
// RUN: polyhex check %s
// RUN: polyhex check %s --target hexagon-v66

// CHECK:   ctl.for
// CHECK:   can leave it early
// CPU-DAG:   done its sums stay in registers
// CHECK-DAG: done vectorized
func.func @accumulate(%a: memref<64x64xi32>, %b: memref<64x128xi32>, %c: memref<64x128xi32>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %rounds = ctl.for %round = %c0 to %c4 step %c1 iter_args(%all = %c4) -> (index) as %loop {
    affine.for %i = 0 to 64 {
      affine.for %j = 0 to 128 {
        affine.for %k = 0 to 64 {
          %x = affine.load %a[%i, %k] : memref<64x64xi32>
          %y = affine.load %b[%k, %j] : memref<64x128xi32>
          %old = affine.load %c[%i, %j] : memref<64x128xi32>
          %product = arith.muli %x, %y : i32
          %new = arith.addi %old, %product : i32
          affine.store %new, %c[%i, %j] : memref<64x128xi32>
        }
      }
    }
    %corner = memref.load %c[%c0, %c0] : memref<64x128xi32>
    %negative = arith.cmpi slt, %corner, %zero : i32
    ctl.if %negative {
      ctl.break %loop, %round : index
    }
    ctl.yield %all : index
  }
  return %rounds : index
}
