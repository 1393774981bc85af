// RUN: polyhex run %s | FileCheck %s
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s

// Between 1 and the next f16, nearer to that; its negative; a tie; too large; too small; exact.
memref.global @values : memref<6xf32> = dense<[1.0009, -1.0009, 1.00048828125, 70000.0, 1.0e-10, 2.0]>

func.func private @show(%halves: vector<6xf16>) {
  %bits = arith.bitcast %halves : vector<6xf16> to vector<6xi16>
  %words = arith.extui %bits : vector<6xi16> to vector<6xi32>
  vector.print %words : vector<6xi32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %values = memref.get_global @values : memref<6xf32>
  %x = vector.load %values[%c0] : memref<6xf32>, vector<6xf32>
  // CHECK: ( 15361, 48129, 15360, 31744, 0, 16384 )
  %even = arith.truncf %x to_nearest_even : vector<6xf32> to vector<6xf16>
  call @show(%even) : (vector<6xf16>) -> ()
  // CHECK-NEXT: ( 15361, 48129, 15361, 31744, 0, 16384 )
  %away = arith.truncf %x to_nearest_away : vector<6xf32> to vector<6xf16>
  call @show(%away) : (vector<6xf16>) -> ()
  // CHECK-NEXT: ( 15360, 48129, 15360, 31743, 0, 16384 )
  %down = arith.truncf %x downward : vector<6xf32> to vector<6xf16>
  call @show(%down) : (vector<6xf16>) -> ()
  // CHECK-NEXT: ( 15361, 48128, 15361, 31744, 1, 16384 )
  %up = arith.truncf %x upward : vector<6xf32> to vector<6xf16>
  call @show(%up) : (vector<6xf16>) -> ()
  // CHECK-NEXT: ( 15360, 48128, 15360, 31743, 0, 16384 )
  %cut = arith.truncf %x toward_zero : vector<6xf32> to vector<6xf16>
  call @show(%cut) : (vector<6xf16>) -> ()
  return
}
