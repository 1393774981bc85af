// A loop that the vectorizer cannot take says what is in the way.
// RUN: polyhex explain %s --target x86-64-v3 | FileCheck %s

// CHECK-LABEL: @wide_integers
// CHECK: not vectorized: it computes in i128, which has no lanes
func.func @wide_integers(%a: memref<100xi128>) {
  affine.for %i = 0 to 100 {
    %x = affine.load %a[%i] : memref<100xi128>
    %y = arith.muli %x, %x : i128
    affine.store %y, %a[%i] : memref<100xi128>
  }
  return
}

// CHECK-LABEL: @rare_call
// CHECK: not vectorized: the body has a func.call
func.func private @report(i32)
func.func @rare_call(%a: memref<100xi32>, %limit: i32) {
  affine.for %i = 0 to 100 {
    %x = affine.load %a[%i] : memref<100xi32>
    %high = arith.cmpi sgt, %x, %limit : i32
    scf.if %high {
      func.call @report(%x) : (i32) -> ()
    }
  }
  return
}

// CHECK-LABEL: @inner_while
// A `while` is no obstacle.
// CHECK: done vectorized
// CHECK: done runs in the lanes of a loop around it
// CHECK-NOT: as written
func.func @inner_while(%a: memref<100xi32>, %limit: i32) {
  affine.for %i = 0 to 100 {
    %first = affine.load %a[%i] : memref<100xi32>
    %last = scf.while (%x = %first) : (i32) -> i32 {
      %low = arith.cmpi ult, %x, %limit : i32
      scf.condition(%low) %x : i32
    } do {
    ^bb0(%x: i32):
      %next = arith.muli %x, %x : i32
      scf.yield %next : i32
    }
    affine.store %last, %a[%i] : memref<100xi32>
  }
  return
}
