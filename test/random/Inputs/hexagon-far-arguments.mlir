// The sums are so long that they are cut into functions, which get many vectors on the stack.
func.func @far_arguments(%m0: memref<1x4x258xi64>, %m1: memref<2x2x1x8xi64>, %m2: memref<8x1x128xi64>) {
  affine.for %i1 = 0 to 8 {
    affine.for %i2 = 0 to 1 {
      affine.for %i3 = 0 to 128 {
        affine.for %i4 = 0 to 2 {
          affine.for %i5 = 0 to 2 {
            affine.for %i6 = 0 to 1 {
              %v7 = affine.load %m0[%i6, %i2 * 2 + %i4, %i3 * 2 + %i5] : memref<1x4x258xi64>
              %v8 = affine.load %m1[%i4, %i5, %i6, %i1] : memref<2x2x1x8xi64>
              %v9 = arith.muli %v7, %v8 : i64
              %v10 = affine.load %m2[%i1, %i2, %i3] : memref<8x1x128xi64>
              %v11 = arith.addi %v10, %v9 : i64
              affine.store %v11, %m2[%i1, %i2, %i3] : memref<8x1x128xi64>
            }
          }
        }
      }
    }
  }
  return
}
