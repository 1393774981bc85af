// This is cut into functions, while long vectors of `i33` are live.
// RANGE: %p0 0 1000
func.func @odd_lanes_between_parts(%m0: memref<256xi32>, %m1: memref<64x3x1xi64>, %m2: memref<64x3x1xi64>, %p0: i32) {
  %c2 = arith.constant 64 : index
  %c6 = arith.constant 32 : index
  %c14 = arith.constant 17 : index
  %c17 = arith.constant dense<3> : vector<64x3x1xi32>
  %c19 = arith.constant 0 : index
  %c20 = arith.constant 3 : index
  %c22 = arith.constant 68 : index
  %c24 = arith.constant -1 : index
  %c27 = arith.constant 5 : index
  %c33 = arith.constant 19 : index
  %c34 = arith.constant 1 : index
  %v1 = arith.index_cast %p0 : i32 to index
  %v3 = vector.load %m0[%c2] : memref<256xi32>, vector<192xi32>
  %v4 = vector.shape_cast %v3 : vector<192xi32> to vector<1x3x64xi32>
  %v5 = arith.extsi %v4 : vector<1x3x64xi32> to vector<1x3x64xi33>
  %v7 = vector.load %m0[%c6] : memref<256xi32>, vector<192xi32>
  %v8 = vector.shape_cast %v7 : vector<192xi32> to vector<1x3x64xi32>
  %v9 = arith.extsi %v8 : vector<1x3x64xi32> to vector<1x3x64xi33>
  %v10 = arith.maxui %v5, %v9 : vector<1x3x64xi33>
  %v13 = vector.transpose %v10, [2, 1, 0] : vector<1x3x64xi33> to vector<64x3x1xi33>
  %v15 = vector.load %m0[%c14] : memref<256xi32>, vector<192xi32>
  %v16 = vector.shape_cast %v15 : vector<192xi32> to vector<64x3x1xi32>
  %v18 = arith.andi %v16, %c17 : vector<64x3x1xi32>
  %v21 = arith.divui %v1, %c20 : index
  %v23 = arith.remui %v21, %c22 : index
  %v25 = arith.addi %v23, %c24 : index
  %v26 = arith.divui %v1, %c20 : index
  %v28 = arith.remui %v26, %c27 : index
  %v29 = arith.addi %v28, %c24 : index
  %v30 = vector.create_mask %v25, %c20, %v29 : vector<64x3x1xi1>
  %v31 = memref.alloca() : memref<19xi33>
  scf.for %i32 = %c19 to %c33 step %c34 {
    %v35 = memref.load %m0[%i32] : memref<256xi32>
    %v36 = arith.extsi %v35 : i32 to i33
    memref.store %v36, %v31[%i32] : memref<19xi33>
  }
  %v37 = memref.reinterpret_cast %v31 to offset: [3], sizes: [2, 4], strides: [8, 1] : memref<19xi33> to memref<2x4xi33, strided<[8, 1], offset: 3>>
  %v38 = vector.gather %v37[%c19, %c19][%v18], %v30, %v13 : memref<2x4xi33, strided<[8, 1], offset: 3>>, vector<64x3x1xi32>, vector<64x3x1xi1>, vector<64x3x1xi33> into vector<64x3x1xi33>
  %v39 = arith.extui %v38 : vector<64x3x1xi33> to vector<64x3x1xi64>
  vector.store %v39, %m1[%c19, %c19, %c19] : memref<64x3x1xi64>, vector<64x3x1xi64>
  return
}
