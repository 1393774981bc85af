// The copy to the stack becomes a load of 64 bytes, which must not reach past its buffer.
func.func @short_copy(%m0: memref<32xi16>, %m1: memref<32xi16>) {
  %near = memref.alloca() : memref<32xi16>
  memref.copy %m0, %near : memref<32xi16> to memref<32xi16>
  affine.for %i = 0 to 32 {
    %x = affine.load %near[%i] : memref<32xi16>
    %square = arith.muli %x, %x : i16
    affine.store %square, %m1[%i] : memref<32xi16>
  }
  return
}
