// RUN: polyhex run %s --target x86-64-v2 | FileCheck %s
// RUN: polyhex run %s -O0 | FileCheck %s
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s

memref.global @factors : memref<2xf32> = dense<4097.0>
memref.global @zero : memref<bf16> = dense<-0.0>

// 4097^2 - 2^24 is 8193, and 8192 if the product is rounded first.
// CHECK: ( 8193, 8193 )
func.func @fused() {
  %c0 = arith.constant 0 : index
  %factors = memref.get_global @factors : memref<2xf32>
  %x = vector.load %factors[%c0] : memref<2xf32>, vector<2xf32>
  %most = arith.constant dense<-16777216.0> : vector<2xf32>
  %rest = vector.fma %x, %x, %most : vector<2xf32>
  vector.print %rest : vector<2xf32>
  return
}

// The greater of two negative zeros keeps its sign.
// CHECK-NEXT: -32768
func.func @sign_of_bf16() {
  %cell = memref.get_global @zero : memref<bf16>
  %x = memref.load %cell[] : memref<bf16>
  %zero = arith.constant -0.0 : bf16
  %most = arith.maxnumf %x, %zero : bf16
  %bits = arith.bitcast %most : bf16 to i16
  vector.print %bits : i16
  return
}

func.func @main() {
  call @fused() : () -> ()
  call @sign_of_bf16() : () -> ()
  return
}
