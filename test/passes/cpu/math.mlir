// Only --fast-math or `afn` replaces the C library's functions.
// RUN: polyhex compile %s --target x86-64-v3 --emit asm | FileCheck %s --check-prefixes CHECK,EXACT
// RUN: polyhex compile %s --target x86-64-v3 --emit asm --fast-math | FileCheck %s --implicit-check-not=tanhf
// RUN: polyhex check %s --fast-math --size 70 --function plain
// RUN: polyhex run %s --fast-math | FileCheck %s --check-prefix ZERO

// CHECK-LABEL: {{^}}plain:
// EXACT: call{{.*}}tanhf
func.func @plain(%x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  affine.for %i = 0 to %n {
    %a = affine.load %x[%i] : memref<?xf32>
    %b = math.tanh %a : f32
    affine.store %b, %x[%i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: {{^}}flagged:
// CHECK-NOT: call
// CHECK: vfmadd{{.*}}pd
// CHECK-NOT: call
func.func @flagged(%x: memref<64xf64>) {
  affine.for %i = 0 to 64 {
    %a = affine.load %x[%i] : memref<64xf64>
    %b = math.atan %a fastmath<afn> : f64
    affine.store %b, %x[%i] : memref<64xf64>
  }
  return
}

// LLVM's own estimate of a reciprocal root gives NaN for zero.
// CHECK-LABEL: {{^}}root_of_zero:
// ZERO: inf
func.func @root_of_zero(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %root = math.sqrt %x : f32
  %inverse = arith.divf %one, %root : f32
  %larger = arith.maximumf %inverse, %root : f32
  return %larger : f32
}

memref.global @zero : memref<f32> = dense<0.0>

func.func @main() {
  %cell = memref.get_global @zero : memref<f32>
  %x = memref.load %cell[] : memref<f32>
  %y = func.call @root_of_zero(%x) : (f32) -> f32
  vector.print %y : f32
  return
}
