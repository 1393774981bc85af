// Each op of the complex dialect, against the values of Python's cmath.
// RUN: polyhex run %s | FileCheck %s --match-full-lines
// RUN: polyhex run %s -O0 | FileCheck %s --match-full-lines
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s --match-full-lines
// RUN: polyhex run %s --interpret | FileCheck %s --match-full-lines

!c = complex<f32>
memref.global @data : memref<3x!c> = dense<[(0.75, -1.25), (-2.0, 0.5), (-4.0, 0.0)]>

func.func private @show(%z: !c) {
  %re = complex.re %z : !c
  %im = complex.im %z : !c
  %both = vector.from_elements %re, %im : vector<2xf32>
  vector.print %both : vector<2xf32>
  return
}

func.func @main() {
  %data = memref.get_global @data : memref<3x!c>
  %z = affine.load %data[0] : memref<3x!c>
  %y = affine.load %data[1] : memref<3x!c>
  %negative = affine.load %data[2] : memref<3x!c>
  %n = arith.constant -3 : i32
  // CHECK: ( 0, 2 )
  %root = complex.sqrt %negative : !c
  call @show(%root) : (!c) -> ()
  // CHECK-NEXT: ( 1.05065, -0.594869 )
  %sqrt = complex.sqrt %z : !c
  call @show(%sqrt) : (!c) -> ()
  // CHECK-NEXT: ( 0.720741, 0.408077 )
  %rsqrt = complex.rsqrt %z : !c
  call @show(%rsqrt) : (!c) -> ()
  // CHECK-NEXT: ( 0.667537, -2.009 )
  %exp = complex.exp %z : !c
  call @show(%exp) : (!c) -> ()
  // CHECK-NEXT: ( -0.332463, -2.009 )
  %expm1 = complex.expm1 %z : !c
  call @show(%expm1) : (!c) -> ()
  // CHECK-NEXT: ( 0.376886, -1.03038 )
  %log = complex.log %z : !c
  call @show(%log) : (!c) -> ()
  // CHECK-NEXT: ( 0.765738, -0.62025 )
  %log1p = complex.log1p %z : !c
  call @show(%log1p) : (!c) -> ()
  // CHECK-NEXT: ( 1.28722, -1.17211 )
  %sin = complex.sin %z : !c
  call @show(%sin) : (!c) -> ()
  // CHECK-NEXT: ( 1.38174, 1.09193 )
  %cos = complex.cos %z : !c
  call @show(%cos) : (!c) -> ()
  // CHECK-NEXT: ( 0.160808, -0.975363 )
  %tan = complex.tan %z : !c
  call @show(%tan) : (!c) -> ()
  // CHECK-NEXT: ( 1.37261, -0.385796 )
  %tanh = complex.tanh %z : !c
  call @show(%tanh) : (!c) -> ()
  // CHECK-NEXT: ( 0.514496, -0.857493 )
  %sign = complex.sign %z : !c
  call @show(%sign) : (!c) -> ()
  // CHECK-NEXT: ( -0.75, 1.25 )
  %neg = complex.neg %z : !c
  call @show(%neg) : (!c) -> ()
  // CHECK-NEXT: ( 0.75, 1.25 )
  %conj = complex.conj %z : !c
  call @show(%conj) : (!c) -> ()
  // CHECK-NEXT: ( -1.25, -0.75 )
  %add = complex.add %z, %y : !c
  call @show(%add) : (!c) -> ()
  // CHECK-NEXT: ( 2.75, -1.75 )
  %sub = complex.sub %z, %y : !c
  call @show(%sub) : (!c) -> ()
  // CHECK-NEXT: ( -0.875, 2.875 )
  %mul = complex.mul %z, %y : !c
  call @show(%mul) : (!c) -> ()
  // CHECK-NEXT: ( -0.5, 0.5 )
  %div = complex.div %z, %y : !c
  call @show(%div) : (!c) -> ()
  // CHECK-NEXT: ( -0.494347, 0.613319 )
  %pow = complex.pow %z, %y : !c
  call @show(%pow) : (!c) -> ()
  // CHECK-NEXT: ( 2.58802, 0.402359 )
  %atan2 = complex.atan2 %z, %y : !c
  call @show(%atan2) : (!c) -> ()
  // CHECK-NEXT: ( -0.32241, 0.0162833 )
  %powi = complex.powi %z, %n : !c, i32
  call @show(%powi) : (!c) -> ()
  // CHECK-NEXT: 1.45774
  %abs = complex.abs %z : !c
  vector.print %abs : f32
  // CHECK-NEXT: -1.03038
  %angle = complex.angle %z : !c
  vector.print %angle : f32
  // CHECK-NEXT: 3229614080
  %word = complex.bitcast %negative : !c to i64
  vector.print %word : i64
  // CHECK-NEXT: 1
  %back = complex.bitcast %word : i64 to !c
  %known = complex.constant [-4.0 : f32, 0.0 : f32] : !c
  %same = complex.eq %back, %known : !c
  vector.print %same : i1
  return
}
