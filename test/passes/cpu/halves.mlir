// 16-bit floats need no function of the compiler's run-time library, and keep their bits.
// RUN: polyhex compile %s --target x86-64-v2 -o - --emit asm | FileCheck %s --implicit-check-not='call{{.*}}PLT'
// RUN: polyhex compile %s --target x86-64-v3 -o - --emit asm | FileCheck %s --implicit-check-not='call{{.*}}PLT'
// RUN: polyhex check %s
// RUN: %if !host-is-aarch64 %{ polyhex check %s --target x86-64-v2 %}
// RUN: %if qemu-aarch64 %{ polyhex check %s --target aarch64 --rounds 3 %}

// CHECK-LABEL: {{^}}product:
// CHECK: mulps
func.func @product(%a: memref<9x20xbf16>, %b: memref<20x37xbf16>, %c: memref<9x37xbf16> {llvm.noalias}) {
  linalg.matmul ins(%a, %b : memref<9x20xbf16>, memref<20x37xbf16>) outs(%c : memref<9x37xbf16>)
  return
}

// CHECK-LABEL: {{^}}quotients:
// CHECK: divps
func.func @quotients(%x: memref<77xf16>, %y: memref<77xf32> {llvm.noalias}) {
  affine.for %i = 0 to 77 {
    %a = affine.load %x[%i] : memref<77xf16>
    %wide = affine.load %y[%i] : memref<77xf32>
    %b = arith.truncf %wide : f32 to f16
    %quotient = arith.divf %a, %b : f16
    %sum = arith.addf %quotient, %a : f16
    affine.store %sum, %x[%i] : memref<77xf16>
  }
  return
}

// Rounding an `f64` by way of `f32` would round twice.
// CHECK-LABEL: {{^}}from_double:
func.func @from_double(%x: f64) -> (f16, bf16) {
  %half = arith.truncf %x : f64 to f16
  %brain = arith.truncf %x : f64 to bf16
  return %half, %brain : f16, bf16
}
