// While isl finds the dependences of this nest, a set has one integer division twice.
// RANGE: %p0 0 200
// RANGE: %p1 -3 4
// SHAPE: %m0 11 12 202
// OVERLAP
func.func @repeated_division(%m0: memref<?x?x?xi64>, %m1: memref<17x204xi64>, %p0: i32, %p1: i32) {
  %c5 = arith.constant -6 : i64
  %c13 = arith.constant 95 : i64
  %c22 = arith.constant 22 : i64
  %c31 = arith.constant 36 : i64
  %c44 = arith.constant 82 : i64
  %c47 = arith.constant 7 : i64
  %c52 = arith.constant 41 : i64
  %w1 = memref.subview %m1[1, 3] [16, 201] [1, 1] : memref<17x204xi64> to memref<16x201xi64, strided<[204, 1], offset: 207>>
  %v2 = arith.index_cast %p0 : i32 to index
  %v3 = arith.index_cast %p1 : i32 to index
  %v4 = memref.alloca() : memref<i64>
  affine.store %c5, %v4[] : memref<i64>  // keep
  affine.for %i6 = max affine_map<()[s0] -> (0, s0)>()[%v3] to 3 step 2 {
    affine.for %i7 = 2 to 11 {
      affine.for %i8 = 0 to min affine_map<(d0)[] -> (198, (d0) * 1 + 1)>(%i7)[] step 3 {
        affine.if affine_set<(d0)[] : ((d0 + -2) * 1 >= 0)>(%i6)[] {
          %v9 = affine.load %v4[] : memref<i64>
          %v10 = affine.load %m1[(%i6 + -1) floordiv 7 + 1, %i7 + 1] : memref<17x204xi64>
          %v11 = arith.xori %v9, %v10 : i64
          affine.store %v11, %v4[] : memref<i64>
          %v12 = affine.load %v4[] : memref<i64>
          %v14 = arith.addi %v12, %c13 : i64
          affine.store %v14, %w1[%i8 + 2, %i8] : memref<16x201xi64, strided<[204, 1], offset: 207>>
        }
        else {
          %v15 = affine.load %v4[] : memref<i64>
          %v16 = affine.load %v4[] : memref<i64>
          %v17 = arith.minui %v15, %v16 : i64
          %v18 = affine.load %m0[%i6 + 1, %i7 + 1, (%i8) * -1 + 10] : memref<?x?x?xi64>
          %v19 = arith.muli %v17, %v18 : i64
          affine.store %v19, %m0[%i7, %i7, (%i8 + -3) floordiv 7 + 3] : memref<?x?x?xi64>
        }
      }
      affine.for %i20 = 1 to min affine_map<()[s0] -> (201, s0 + 2)>()[%v2] {
        %v21 = affine.load %v4[] : memref<i64>
        %v23 = arith.muli %v21, %c22 : i64
        affine.store %v23, %v4[] : memref<i64>
        %v24 = affine.load %v4[] : memref<i64>
        %v25 = affine.load %m0[%i6, 0, %i20 + 1] : memref<?x?x?xi64>
        %v26 = arith.muli %v24, %v25 : i64
        affine.store %v26, %w1[%i7 + (symbol(%v3)) * -1 + 2, %i20] : memref<16x201xi64, strided<[204, 1], offset: 207>>
      }
    }
  }
  affine.for %i27 = 2 to min affine_map<()[s0] -> (5, s0)>()[%v2] {
    %v28 = affine.load %w1[2, %i27 + 1] : memref<16x201xi64, strided<[204, 1], offset: 207>>
    %v29 = affine.load %w1[0, %i27 + 1] : memref<16x201xi64, strided<[204, 1], offset: 207>>
    %v30 = arith.addi %v28, %v29 : i64
    %v32 = arith.subi %v30, %c31 : i64
    affine.store %v32, %m1[1, 0 + 1] : memref<17x204xi64>
    affine.for %i33 = 0 to 8 {
      affine.for %i34 = max affine_map<(d0)[] -> (d0 + -2, -3)>(%i33)[] to min affine_map<(d0)[s0] -> (197, (d0) * 8 + 3, s0 + 2)>(%i33)[%v2] step 4 {
        affine.if affine_set<(d0, d1)[] : ((d0) mod 2 == 0, (d1) mod 4 == 0)>(%i27, %i33)[] {
          %v35 = affine.load %m1[(%i34 + -1) mod 4, %i34 + 2] : memref<17x204xi64>
          %v36 = affine.load %v4[] : memref<i64>
          %v37 = arith.minui %v35, %v36 : i64
          affine.store %v37, %m0[%i27, %i33, %i33 + 1] : memref<?x?x?xi64>
        }
        else {
          %v38 = affine.load %v4[] : memref<i64>
          %v39 = affine.load %m0[(%i27) * -1 + 5, (%i27 + -2) ceildiv 3 + 1, %i34 + 3] : memref<?x?x?xi64>
          %v40 = arith.minui %v38, %v39 : i64
          affine.store %v40, %v4[] : memref<i64>
          %v41 = affine.load %v4[] : memref<i64>
          %v42 = affine.load %m0[%i27, (%i27) * 2, (%i34) * -1 + 58] : memref<?x?x?xi64>
          %v43 = arith.addi %v41, %v42 : i64
          %v45 = arith.subi %v43, %c44 : i64
          affine.store %v45, %m0[%i27 + 1, %i33, (%i34) * 2 + 4 + 31] : memref<?x?x?xi64>
        }
        affine.if affine_set<(d0)[] : ((d0 + -2) * 1 >= 0, (d0) mod 4 == 0)>(%i27)[] {
          %v46 = affine.load %v4[] : memref<i64>
          %v48 = arith.muli %v46, %c47 : i64
          affine.store %v48, %v4[] : memref<i64>
          %v49 = affine.load %m0[%i33 + 1, %i33, %i34 + 4] : memref<?x?x?xi64>
          %v50 = affine.load %m1[%i27, (%i34 + -5) floordiv 2 + 6] : memref<17x204xi64>
          %v51 = arith.minui %v49, %v50 : i64
          %v53 = arith.addi %v51, %c52 : i64
          affine.store %v53, %w1[(%i33) ceildiv 32 + 1, (%i34) * -1 + 58] : memref<16x201xi64, strided<[204, 1], offset: 207>>
        }
      }
    }
  }
  return
}

