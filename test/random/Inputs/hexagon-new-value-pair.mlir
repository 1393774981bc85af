// LLVM's scheduler would crash on a load of a register pair whose new address is stored.
// RANGE: %p0 0 257
// RANGE: %p1 -3 4
// SHAPE: %m3 1
// SHAPE: %m4 259
func.func @exits_9000292(%m0: memref<259xf64> {llvm.noalias}, %m1: memref<259xf64> {llvm.noalias}, %m2: memref<515xf64> {llvm.noalias}, %m3: memref<?xf64> {llvm.noalias}, %m4: memref<?xf64> {llvm.noalias}, %m5: memref<4xi32> {llvm.noalias}, %p0: i32, %p1: i32) {
  %c8 = arith.constant 0 : index
  %c9 = arith.constant 1 : index
  %c12 = arith.constant 2 : index
  %c16 = arith.constant 0 : i32
  %c20 = arith.constant 2.71875 : f64
  %c40 = arith.constant 24 : i32
  %w1 = memref.subview %m2[0] [258] [2] : memref<515xf64> to memref<258xf64, strided<[2], offset: 0>>
  %w2 = memref.subview %m1[0] [258] [1] : memref<259xf64> to memref<258xf64, strided<[1], offset: 0>>
  ctl.scope as %done5 {
    ctl.for %n6 = %c8 to %c9 step %c9 as %loop7 {
      ctl.for %n10 = %c8 to %c12 step %c9 as %loop11 {
        affine.for %i18 = 0 to 257 {
          %v19 = affine.load %m1[%i18 + 2] : memref<259xf64>
          %v21 = arith.mulf %v19, %c20 : f64
          %v22 = affine.load %w1[%i18 + 1] : memref<258xf64, strided<[2], offset: 0>>
          %v23 = arith.addf %v21, %v22 : f64
          affine.store %v23, %m4[%i18 + 1] : memref<?xf64>
          %v24 = affine.load %m4[%i18] : memref<?xf64>
          %v25 = affine.load %m4[%i18 + 2] : memref<?xf64>
          %v26 = arith.minimumf %v24, %v25 : f64
          affine.store %v26, %w2[%i18 + 1] : memref<258xf64, strided<[1], offset: 0>>
          %v27 = affine.load %m0[%i18 + 2] : memref<259xf64>
          %v28 = affine.load %m2[%i18 + 1] : memref<515xf64>
          %v29 = arith.addf %v27, %v28 : f64
          %v30 = affine.load %m2[%i18 + 1] : memref<515xf64>
          %v31 = arith.mulf %v29, %v30 : f64
          affine.store %v31, %w2[%i18] : memref<258xf64, strided<[1], offset: 0>>
        }
      }
      %v39 = memref.load %m5[%n6] : memref<4xi32>
      %v41 = arith.andi %v39, %c40 : i32
      %v42 = arith.cmpi eq, %v41, %c16 : i32
      ctl.if %v42 {
        ctl.break %done5
      }
      affine.for %i43 = 0 to 257 {
      }
    }
  }
  return
}
