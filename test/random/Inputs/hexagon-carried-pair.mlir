// LLVM's RDF pass would take a register that the loop carries for a free one.
func.func @algebra_8001756(%m0: memref<7x7xi32> {llvm.align = 128 : i64}) {
  %c6 = arith.constant 1 : i32
  affine.for %i1 = 0 to 7 {
    affine.for %i2 = 0 to 7 {
      affine.for %i3 = 0 to 7 {
        %v4 = affine.load %m0[%i2 * 1, %i1 * 1] : memref<7x7xi32>
        %v5 = affine.load %m0[%i1 * 1, %i3 * 1] : memref<7x7xi32>
        %v7 = arith.muli %v4, %c6 : i32
        %v8 = arith.muli %v7, %v5 : i32
        %v9 = affine.load %m0[%i2 * 1, %i3 * 1] : memref<7x7xi32>
        %v10 = arith.addi %v9, %v8 : i32
        affine.store %v10, %m0[%i2 * 1, %i3 * 1] : memref<7x7xi32>
      }
    }
  }
  return
}
