// A loop's bound wraps to 40 in a 32-bit index.
// RUN: %prints hexagon-v66
// PRINTS: 1
// PRINTS: 0

func.func private @k(%a: memref<256xi32>, %n: index) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %m = arith.muli %n, %c4 : index
  %one = arith.constant 1 : i32
  scf.for %i = %c0 to %m step %c1 {
    %x = memref.load %a[%i] : memref<256xi32>
    %y = arith.addi %x, %one : i32
    memref.store %y, %a[%i] : memref<256xi32>
  }
  return
}
memref.global "private" @g : memref<256xi32> = dense<0>
func.func @main() {
  %g = memref.get_global @g : memref<256xi32>
  %n = arith.constant 1073741834 : index
  call @k(%g, %n) : (memref<256xi32>, index) -> ()
  %x = affine.load %g[39] : memref<256xi32>
  vector.print %x : i32
  %y = affine.load %g[40] : memref<256xi32>
  vector.print %y : i32
  return
}
