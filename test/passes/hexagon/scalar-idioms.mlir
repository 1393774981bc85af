// Scalar code that LLVM's Hexagon back end gets wrong without a repair.
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s
// RUN: polyhex run %s --target hexagon-v67 -O0 | FileCheck %s

memref.global @message : memref<9xi8> = dense<[49, 50, 51, 52, 53, 54, 55, 56, 57]>
// Not constant, so nothing is folded: an amount past the width, NaN and -0.
memref.global @words : memref<3xi32> = dense<[36, 0x7fc00000, 0x80000000]>

// CRC-16/MODBUS, whose check value is 0x4B37.
// CHECK: 19255
func.func @crc() {
  %message = memref.get_global @message : memref<9xi8>
  %zero = arith.constant 0 : i16
  %one = arith.constant 1 : i16
  %start = arith.constant -1 : i16
  %polynomial = arith.constant 0xA001 : i16
  %crc = affine.for %k = 0 to 9 iter_args(%before = %start) -> i16 {
    %byte = affine.load %message[%k] : memref<9xi8>
    %wide = arith.extui %byte : i8 to i16
    %mixed = arith.xori %before, %wide : i16
    %after = affine.for %i = 0 to 8 iter_args(%state = %mixed) -> i16 {
      %bit = arith.andi %state, %one : i16
      %even = arith.cmpi eq, %bit, %zero : i16
      %shifted = arith.shrui %state, %one : i16
      %reduced = arith.xori %shifted, %polynomial : i16
      %next = arith.select %even, %shifted, %reduced : i16
      affine.yield %next : i16
    }
    affine.yield %after : i16
  }
  vector.print %crc : i16
  return
}

// 0x12345678 rotated by 4, and without its bit 4.
// CHECK-NEXT: 591751041
// CHECK-NEXT: 305419880
func.func @bits(%n: i32) {
  %x = arith.constant 0x12345678 : i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %all = arith.constant -1 : i32
  %mask = arith.constant 31 : i32
  %by = arith.andi %n, %mask : i32
  %negated = arith.subi %zero, %n : i32
  %back = arith.andi %negated, %mask : i32
  %high = arith.shli %x, %by : i32
  %low = arith.shrui %x, %back : i32
  %rotated = arith.ori %high, %low : i32
  vector.print %rotated : i32
  %bit = arith.shli %one, %by : i32
  %others = arith.xori %bit, %all : i32
  %cleared = arith.andi %x, %others : i32
  vector.print %cleared : i32
  return
}

// Neither NaN nor -0 is less than 0, so each keeps its bits; only NaN is "unordered or less".
// CHECK-NEXT: 2143289344
// CHECK-NEXT: {{^}}2{{$}}
// CHECK-NEXT: -2147483648
// CHECK-NEXT: {{^}}0{{$}}
func.func @choices(%word: i32) {
  %x = arith.bitcast %word : i32 to f32
  %zero = arith.constant 0.0 : f32
  %two = arith.constant 2.0 : f32
  %negative = arith.cmpf olt, %x, %zero : f32
  %rectified = arith.select %negative, %zero, %x : f32
  %bits = arith.bitcast %rectified : f32 to i32
  vector.print %bits : i32
  %unless_positive = arith.cmpf ult, %x, %zero : f32
  %chosen = arith.select %unless_positive, %two, %zero : f32
  vector.print %chosen : f32
  return
}

func.func @main() {
  %words = memref.get_global @words : memref<3xi32>
  %amount = affine.load %words[0] : memref<3xi32>
  %nan = affine.load %words[1] : memref<3xi32>
  %negative_zero = affine.load %words[2] : memref<3xi32>
  call @crc() : () -> ()
  call @bits(%amount) : (i32) -> ()
  call @choices(%nan) : (i32) -> ()
  call @choices(%negative_zero) : (i32) -> ()
  return
}
