// Folding gives what the op gives at run time, at the target's width of index.
// RUN: polyhex run %s | FileCheck %s --match-full-lines --check-prefixes=CHECK,WIDE
// RUN: polyhex run %s -O0 | FileCheck %s --match-full-lines --check-prefixes=CHECK,WIDE
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s --match-full-lines --check-prefixes=CHECK,NARROW

func.func private @angle(%y: f32, %x: f32) -> f32 {
  %r = math.atan2 %y, %x : f32
  return %r : f32
}
func.func private @hash(%x: index) -> index {
  %k = arith.constant 40503 : index
  %s = arith.constant 24 : index
  %m = arith.muli %x, %k : index
  %h = arith.shrui %m, %s : index
  return %h : index
}
func.func @below(%a: index, %b: index) {
  %zero = index.constant 0
  %d = index.sub %a, %b
  %some = index.cmp ugt(%d, %zero)
  %never = index.cmp ult(%d, %zero)
  vector.print %some : i1
  vector.print %never : i1
  return
}
// Neither addition overflows, but the sum of their constants does.
func.func @lift(%x: i8) attributes {no_inline} {
  %k = arith.constant 90 : i8
  %a = arith.addi %x, %k overflow<nsw> : i8
  %b = arith.addi %a, %k overflow<nsw> : i8
  %wide = arith.extsi %b : i8 to i32
  %above = arith.cmpi sgt, %b, %x : i8
  vector.print %wide : i32
  vector.print %above : i1
  return
}
func.func @powers(%x: index, %n: index, %y: i5, %z: f32, %v: vector<2xindex>) {
  %a = math.ipowi %x, %n : index
  vector.print %a : index
  %b = math.ipowi %y, %y : i5
  vector.print %b : i5
  %c = math.fpowi %z, %y : f32, i5
  vector.print %c : f32
  %d = math.ipowi %v, %v : vector<2xindex>
  vector.print %d : vector<2xindex>
  return
}

func.func @main() {
  %zero = arith.constant 0.0 : f32
  %million = arith.constant 1000000 : index
  // CHECK: 0
  // WIDE-NEXT: 2414
  // NARROW-NEXT: 110
  affine.for %i = 0 to 1 {
    %r = func.call @angle(%zero, %zero) : (f32, f32) -> f32
    vector.print %r : f32
    %h = func.call @hash(%million) : (index) -> index
    vector.print %h : index
  }

  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  // CHECK-NEXT: 1
  // CHECK-NEXT: 0
  call @below(%c3, %c7) : (index, index) -> ()

  // CHECK-NEXT: 60
  // CHECK-NEXT: 1
  %low = arith.constant -120 : i8
  call @lift(%low) : (i8) -> ()

  // CHECK-NEXT: 2187
  // CHECK-NEXT: -1
  // CHECK-NEXT: 0.25
  // CHECK-NEXT: ( 27, 3125 )
  %minus = arith.constant -1 : i5
  %four = arith.constant 4.0 : f32
  %pair = arith.constant dense<[3, 5]> : vector<2xindex>
  call @powers(%c3, %c7, %minus, %four, %pair) : (index, index, i5, f32, vector<2xindex>) -> ()

  // A constant is cut to the width before a loop or a cast sees it.
  // WIDE-NEXT: 3
  // NARROW-NEXT: 1
  %large = arith.constant 0x100000003 : index
  %cut = arith.minsi %large, %c7 : index
  %trips = scf.for %i = %c0 to %cut step %c3 iter_args(%n = %c0) -> index {
    %one = index.constant 1
    %next = index.add %n, %one
    scf.yield %next : index
  }
  vector.print %trips : index
  // WIDE-NEXT: -3
  // NARROW-NEXT: 4294967293
  %negative = index.sub %c0, %c3
  %unsigned = index.castu %negative : index to i64
  vector.print %unsigned : i64
  // WIDE-NEXT: 64
  // NARROW-NEXT: 32
  %bits = index.sizeof
  vector.print %bits : index
  // CHECK-NEXT: 2
  %_, %high = arith.mului_extended %negative, %c3 : index
  vector.print %high : index
  return
}
