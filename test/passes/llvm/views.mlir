// Views, copies and allocations with a layout.
// RUN: polyhex run %s | FileCheck %s --match-full-lines
// RUN: polyhex run %s -O0 | FileCheck %s --match-full-lines
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s --match-full-lines

memref.global @data : memref<20xi32> = dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]>
!any = memref<?xi32, strided<[?], offset: ?>>

// Prints the elements as the digits of one number in base 100.
func.func private @show(%m: !any) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %n = memref.dim %m, %c0 : !any
  %zero = arith.constant 0 : i64
  %base = arith.constant 100 : i64
  %digits = affine.for %i = 0 to %n iter_args(%sum = %zero) -> i64 {
    %x = affine.load %m[%i] : !any
    %wide = arith.extsi %x : i32 to i64
    %shifted = arith.muli %sum, %base : i64
    %next = arith.addi %shifted, %wide : i64
    affine.yield %next : i64
  }
  vector.print %digits : i64
  return
}

func.func @views(%flat: memref<?xi32>, %c1: index, %c2: index, %c4: index, %c5: index) {
  // CHECK: 9
  // CHECK-NEXT: 4
  %m = memref.expand_shape %flat [[0, 1]] output_shape [%c5, %c4] : memref<?xi32> into memref<?x?xi32>
  %x = memref.load %m[%c2, %c1] : memref<?x?xi32>
  vector.print %x : i32
  %w = memref.dim %m, %c1 : memref<?x?xi32>
  vector.print %w : index

  // Both dimensions have size 1, and the one with a step is dropped.
  // CHECK-NEXT: 8
  %s = memref.cast %m : memref<?x?xi32> to memref<5x4xi32>
  %one = memref.subview %s[%c2, 0] [1, 1] [2, 1] : memref<5x4xi32> to memref<1xi32, strided<[1], offset: ?>>
  %one_any = memref.cast %one : memref<1xi32, strided<[1], offset: ?>> to !any
  call @show(%one_any) : (!any) -> ()

  // The inner size is 1 only at run time, so the outer stride counts.
  // CHECK-NEXT: 181002
  %column = memref.subview %s[4, 2] [3, %c1] [-2, 1] : memref<5x4xi32> to memref<3x?xi32, strided<[-8, 1], offset: 18>>
  %line = memref.collapse_shape %column [[0, 1]] : memref<3x?xi32, strided<[-8, 1], offset: 18>> into memref<?xi32, strided<[?], offset: 18>>
  %line_any = memref.cast %line : memref<?xi32, strided<[?], offset: 18>> to !any
  call @show(%line_any) : (!any) -> ()

  // CHECK-NEXT: 5
  %shape = memref.alloca(%c2) : memref<?xi8>
  %c0 = arith.constant 0 : index
  %four = arith.constant 4 : i8
  %five = arith.constant 5 : i8
  memref.store %four, %shape[%c0] : memref<?xi8>
  memref.store %five, %shape[%c1] : memref<?xi8>
  %unranked = memref.reshape %flat(%shape) : (memref<?xi32>, memref<?xi8>) -> memref<*xi32>
  %columns = memref.dim %unranked, %c1 : memref<*xi32>
  vector.print %columns : index
  return
}

func.func @copies(%flat: memref<?xi32>, %c1: index, %c2: index, %c4: index) {
  // CHECK-NEXT: 1020304
  %spread = memref.alloc(%c4)[%c1, %c2] : !any
  %four = memref.subview %flat[1] [4] [1] : memref<?xi32> to memref<4xi32, strided<[1], offset: 1>>
  %hidden = memref.cast %four : memref<4xi32, strided<[1], offset: 1>> to memref<*xi32>
  memref.copy %hidden, %spread : memref<*xi32> to !any
  call @show(%spread) : (!any) -> ()

  // A view is copied onto its own mirror image.
  // CHECK-NEXT: 4030201
  %mirror = memref.subview %spread[3] [4] [-1] : !any to memref<4xi32, strided<[?], offset: ?>>
  memref.copy %spread, %mirror : !any to memref<4xi32, strided<[?], offset: ?>>
  call @show(%spread) : (!any) -> ()
  memref.dealloc %spread : !any

  // Two elements of every four, and then a buffer that grows and shrinks.
  // CHECK-NEXT: 102050609
  %tag = memref.alloca() : memref<1xi32>
  %fast = memref.alloc() : memref<6xi32, 1>
  %c6 = arith.constant 6 : index
  affine.dma_start %flat[1], %fast[0], %tag[0], %c6, %c4, %c2 : memref<?xi32>, memref<6xi32, 1>, memref<1xi32>
  affine.dma_wait %tag[0], %c6 : memref<1xi32>
  %grown = memref.realloc %fast : memref<6xi32, 1> to memref<1000xi32, 1>
  %shrunk = memref.realloc %grown : memref<1000xi32, 1> to memref<5xi32, 1>
  %plain = memref.memory_space_cast %shrunk : memref<5xi32, 1> to memref<5xi32>
  %plain_any = memref.cast %plain : memref<5xi32> to !any
  call @show(%plain_any) : (!any) -> ()
  memref.dealloc %shrunk : memref<5xi32, 1>
  return
}

func.func @main() {
  %data = memref.get_global @data : memref<20xi32>
  %flat = memref.cast %data : memref<20xi32> to memref<?xi32>
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  call @views(%flat, %c1, %c2, %c4, %c5) : (memref<?xi32>, index, index, index, index) -> ()
  call @copies(%flat, %c1, %c2, %c4) : (memref<?xi32>, index, index, index) -> ()
  return
}
