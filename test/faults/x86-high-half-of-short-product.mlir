// The high word of a product of two extended halfwords, -5 * -1, is 0.
// RUN: %prints host hexagon-v66
// PRINTS: 0

func.func @high(%a: memref<700xi16>, %b: memref<700xi16>, %p: i32, %n: index) attributes {no_inline} {
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<700xi16>
    %wx = arith.extsi %x : i16 to i32
    %y = arith.trunci %p : i32 to i16
    %wy = arith.extsi %y : i16 to i32
    %low, %high = arith.mulsi_extended %wx, %wy : i32
    %r = arith.trunci %high : i32 to i16
    affine.store %r, %b[%i] : memref<700xi16>
  }
  return
}
memref.global "private" @a : memref<700xi16> = dense<-5>
memref.global "private" @b : memref<700xi16> = dense<9>
llvm.mlir.global internal @p(-1 : i32) : i32
func.func @main() {
  %a = memref.get_global @a : memref<700xi16>
  %b = memref.get_global @b : memref<700xi16>
  %at = llvm.mlir.addressof @p : !llvm.ptr
  %p = llvm.load volatile %at : !llvm.ptr -> i32
  %n = arith.constant 700 : index
  call @high(%a, %b, %p, %n) : (memref<700xi16>, memref<700xi16>, i32, index) -> ()
  %x = affine.load %b[0] : memref<700xi16>
  vector.print %x : i16
  return
}
