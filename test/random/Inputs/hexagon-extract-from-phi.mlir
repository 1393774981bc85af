// LLVM would spill a carried vector before the phi of the next one.
// RANGE: %p0 -200 300
// RANGE: %p1 0 129
func.func @expressions_9201858(%m0: memref<132xi32>, %m1: memref<259xi32>, %m2: memref<1xi64>, %m3: memref<1xi32>, %m4: memref<1xi32>, %p0: i32, %p1: i32) {
  %c9 = arith.constant 7 : i64
  %c10 = arith.constant 120 : i32
  %c11 = arith.constant -972210019 : i32
  %c26 = arith.constant 254 : i64
  %c30 = arith.constant 1 : i64
  %c33 = arith.constant 2 : i64
  %c35 = arith.constant -3 : i64
  %v2 = arith.index_cast %p1 : i32 to index
  %v6, %v7, %v8 = affine.for %i1 = 0 to %v2 iter_args(%v3 = %c9, %v4 = %c10, %v5 = %c11) -> (i64, i32, i32) {
    %v12 = affine.load %m0[%i1 * 1 + 0] : memref<132xi32>
    %v16 = affine.load %m1[%i1 * 2 + 0] : memref<259xi32>
    %v17 = affine.load %m1[%i1 * 2 + 1] : memref<259xi32>
    %v25 = arith.extsi %v17 : i32 to i64
    %v27 = arith.remui %v25, %c26 : i64
    %v28 = arith.extsi %v12 : i32 to i64
    %v29 = arith.andi %v28, %c9 : i64
    %v31 = arith.addi %v29, %c30 : i64
    %v32 = arith.remsi %v27, %v31 : i64
    %v34 = arith.ori %c33, %c30 : i64
    %v36 = arith.andi %v34, %c35 : i64
    %v37 = arith.divsi %v27, %v36 : i64
    %v38 = arith.addi %v3, %v32 : i64
    %v39 = arith.minui %v4, %v16 : i32
    %v40 = arith.trunci %v37 : i64 to i32
    %v41 = arith.subi %v5, %v40 : i32
    affine.yield %v38, %v39, %v41 : i64, i32, i32
  }
  affine.store %v6, %m2[0] : memref<1xi64>
  return
}
