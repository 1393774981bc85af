// On a CPU, the nest that starts an accumulator joins the one that updates it, if the updates are a
// few innermost iterations.
// RUN: polyhex explain %s --script --target x86-64-v3 | FileCheck %s
// RUN: polyhex check %s --target x86-64-v2

// CHECK-LABEL: @filter
// CHECK: fuse i i1
func.func @filter(%a: memref<106xf32>, %taps: memref<7xf32>, %b: memref<100xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %x = 0 to 100 {
    affine.store %zero, %b[%x] : memref<100xf32>
  }
  affine.for %x = 0 to 100 {
    affine.for %k = 0 to 7 {
      %v = affine.load %a[%x + %k] : memref<106xf32>
      %w = affine.load %taps[%k] : memref<7xf32>
      %old = affine.load %b[%x] : memref<100xf32>
      %product = arith.mulf %v, %w : f32
      %new = arith.addf %old, %product : f32
      affine.store %new, %b[%x] : memref<100xf32>
    }
  }
  return
}

// Too many rows to walk down in the first cache are added to the sums, which stay in memory.
// CHECK-LABEL: @column_sums
// CHECK-NOT: fuse
func.func @column_sums(%a: memref<500x100xf32>, %b: memref<100xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %x = 0 to 100 {
    affine.store %zero, %b[%x] : memref<100xf32>
  }
  affine.for %x = 0 to 100 {
    affine.for %y = 0 to 500 {
      %v = affine.load %a[%y, %x] : memref<500x100xf32>
      %old = affine.load %b[%x] : memref<100xf32>
      %new = arith.addf %old, %v : f32
      affine.store %new, %b[%x] : memref<100xf32>
    }
  }
  return
}
