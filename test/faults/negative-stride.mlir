// A loop writes through a reversed view.
// RUN: %prints host hexagon-v66
// PRINTS: 99

func.func @main() {
  %b = memref.alloc() : memref<100xi32>
  %r = memref.subview %b[99] [100] [-1] : memref<100xi32> to memref<100xi32, strided<[-1], offset: 99>>
  affine.for %i = 0 to 100 {
    %v = arith.index_cast %i : index to i32
    affine.store %v, %r[%i] : memref<100xi32, strided<[-1], offset: 99>>
  }
  %x = affine.load %b[0] : memref<100xi32>
  vector.print %x : i32
  return
}
