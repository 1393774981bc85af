// The back end knows that a splat from outside the loop has 16 bits, though the loop's IR does not show it.
// RUN: polyhex check %s --rounds 3

func.func @high(%a: memref<700xi16>, %b: memref<700xi16>, %factor: i32) {
  affine.for %i = 0 to 700 {
    %x = affine.load %a[%i] : memref<700xi16>
    %wide_x = arith.extsi %x : i16 to i32
    %y = arith.trunci %factor : i32 to i16
    %wide_y = arith.extsi %y : i16 to i32
    %low, %high = arith.mulsi_extended %wide_x, %wide_y : i32
    %short = arith.trunci %high : i32 to i16
    affine.store %short, %b[%i] : memref<700xi16>
  }
  return
}
