// Complex functions where the schoolbook formulas overflow, cancel or give NaN. The values are mpmath's.
// RUN: polyhex run %s | FileCheck %s --match-full-lines
// RUN: polyhex run %s -O0 | FileCheck %s --match-full-lines
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s --match-full-lines
// RUN: polyhex run %s --interpret | FileCheck %s --match-full-lines

!c = complex<f64>

func.func private @show(%z: !c) {
  %re = complex.re %z : !c
  %im = complex.im %z : !c
  %both = vector.from_elements %re, %im : vector<2xf64>
  vector.print %both : vector<2xf64>
  return
}

func.func @main() {
  // CHECK: ( 5e-17, 1e-08 )
  %z0 = complex.constant [1.0, 1.0e-08] : !c
  %r0 = complex.log %z0 : !c
  call @show(%r0) : (!c) -> ()
  // CHECK-NEXT: ( 710.073, 0.785398 )
  %z1 = complex.constant [1.7e+308, 1.7e+308] : !c
  %r1 = complex.log %z1 : !c
  call @show(%r1) : (!c) -> ()
  // CHECK-NEXT: ( -460.517, 1.5708 )
  %z2 = complex.constant [-1.0, 1.0e-200] : !c
  %r2 = complex.log1p %z2 : !c
  call @show(%r2) : (!c) -> ()
  // CHECK-NEXT: ( 1e-20, 1e-20 )
  %z3 = complex.constant [1.0e-20, 1.0e-20] : !c
  %r3 = complex.log1p %z3 : !c
  call @show(%r3) : (!c) -> ()
  // CHECK-NEXT: ( 1e-20, 1e-20 )
  %z4 = complex.constant [1.0e-20, 1.0e-20] : !c
  %r4 = complex.expm1 %z4 : !c
  call @show(%r4) : (!c) -> ()
  // CHECK-NEXT: ( 1.55644e+308, 1.60257e+308 )
  %z5 = complex.constant [710.0, 0.8] : !c
  %r5 = complex.expm1 %z5 : !c
  call @show(%r5) : (!c) -> ()
  // CHECK-NEXT: ( 1e-300, 1e-300 )
  %z6 = complex.constant [1.0e-300, 1.0e-300] : !c
  %r6 = complex.sin %z6 : !c
  call @show(%r6) : (!c) -> ()
  // CHECK-NEXT: ( 7.7822e+307, -8.01285e+307 )
  %z7 = complex.constant [0.8, 710.0] : !c
  %r7 = complex.cos %z7 : !c
  call @show(%r7) : (!c) -> ()
  // CHECK-NEXT: ( 1, 0 )
  %z8 = complex.constant [400.0, 1.0] : !c
  %r8 = complex.tanh %z8 : !c
  call @show(%r8) : (!c) -> ()
  // CHECK-NEXT: ( 6.12323e+07, 1e+12 )
  %z9 = complex.constant [1.5707963267948966, 1.0e-12] : !c
  %r9 = complex.tan %z9 : !c
  call @show(%r9) : (!c) -> ()
  // CHECK-NEXT: ( 0.707107, -0.707107 )
  %z10 = complex.constant [1.7e+308, -1.7e+308] : !c
  %r10 = complex.sign %z10 : !c
  call @show(%r10) : (!c) -> ()
  // CHECK-NEXT: ( 0.5, -0.5 )
  %z11 = complex.constant [1.7e+308, 1.0] : !c
  %y11 = complex.constant [1.7e+308, 1.7e+308] : !c
  %r11 = complex.div %z11, %y11 : !c
  call @show(%r11) : (!c) -> ()
  // CHECK-NEXT: ( 0, 0 )
  %z12 = complex.constant [0.0, 0.0] : !c
  %y12 = complex.constant [1.5, -0.5] : !c
  %r12 = complex.pow %z12, %y12 : !c
  call @show(%r12) : (!c) -> ()
  // CHECK-NEXT: ( 0.553574, -0.402359 )
  %z13 = complex.constant [1.0e+200, 0.0] : !c
  %y13 = complex.constant [1.0e+200, 1.0e+200] : !c
  %r13 = complex.atan2 %z13, %y13 : !c
  call @show(%r13) : (!c) -> ()
  return
}
