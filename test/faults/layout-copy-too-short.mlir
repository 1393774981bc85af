// A copy of i96 elements counts their padding.
// RUN: %prints host hexagon-v66
// PRINTS: 1

func.func private @copy(%a: memref<4xi96>, %b: memref<4xi96>) {
  memref.copy %a, %b : memref<4xi96> to memref<4xi96>
  return
}
func.func @main() {
  %a = memref.alloca() : memref<4xi96>
  %b = memref.alloca() : memref<4xi96>
  %one = arith.constant 1 : i96
  %two = arith.constant 2 : i96
  affine.store %one, %a[3] : memref<4xi96>
  affine.store %two, %b[3] : memref<4xi96>
  call @copy(%a, %b) : (memref<4xi96>, memref<4xi96>) -> ()
  %x = affine.load %b[3] : memref<4xi96>
  %y = arith.trunci %x : i96 to i32
  vector.print %y : i32
  return
}
