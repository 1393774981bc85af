// A select by a strict comparison with zero gives the zero that it names.
// REQUIRES: qemu-aarch64
// RUN: polyhex run %s --target aarch64 | FileCheck %s
// CHECK:      {{^}}0
// CHECK-NEXT: {{^}}-2147483648

func.func @below(%x: f32) -> f32 attributes {no_inline} {
  %zero = arith.constant 0.0 : f32
  %less = arith.cmpf olt, %x, %zero : f32
  %result = arith.select %less, %x, %zero : f32
  return %result : f32
}

func.func @above(%x: f32) -> f32 attributes {no_inline} {
  %zero = arith.constant 0.0 : f32
  %less = arith.cmpf olt, %x, %zero : f32
  %result = arith.select %less, %zero, %x : f32
  return %result : f32
}

memref.global @negative_zero : memref<f32> = dense<-0.0>

func.func @main() {
  %cell = memref.get_global @negative_zero : memref<f32>
  %x = memref.load %cell[] : memref<f32>
  %least = func.call @below(%x) : (f32) -> f32
  %greatest = func.call @above(%x) : (f32) -> f32
  %a = arith.bitcast %least : f32 to i32
  %b = arith.bitcast %greatest : f32 to i32
  vector.print %a : i32
  vector.print %b : i32
  return
}
