// This is cut into functions that get over a hundred scalars on the stack.
// RANGE: %p0 -2 194
// RANGE: %p1 0 191
// SHAPE: %m3 46
func.func @far_scalars(%m0: memref<6x25xi16> {llvm.noalias, llvm.align = 128 : i64}, %m1: memref<192xi8> {llvm.noalias, llvm.align = 128 : i64}, %m2: memref<4x43xi32> {llvm.noalias, llvm.align = 128 : i64}, %m3: memref<?xi32> {llvm.noalias, llvm.align = 128 : i64}, %m4: memref<192xi32> {llvm.noalias, llvm.align = 128 : i64}, %p0: i32, %p1: i32) {
  %c3 = arith.constant 0 : index
  %c4 = arith.constant 7 : i16
  %c8 = arith.constant 7 : i32
  %c15 = arith.constant dense<0.3> : vector<192xf32>
  %v1 = arith.index_cast %p0 : i32 to index
  %v2 = arith.index_cast %p1 : i32 to index
  %v5 = vector.transfer_read %m0[%c3, %c3], %c4 : memref<6x25xi16>, vector<4x48xi16>
  %v6 = vector.shape_cast %v5 : vector<4x48xi16> to vector<192xi16>
  %v7 = vector.load %m1[%c3] : memref<192xi8>, vector<192xi8>
  %v9 = vector.transfer_read %m2[%c3, %c3], %c8 : memref<4x43xi32>, vector<4x48xi32>
  %v10 = vector.shape_cast %v9 : vector<4x48xi32> to vector<192xi32>
  %v11 = arith.trunci %v6 : vector<192xi16> to vector<192xi8>
  %v12 = arith.sitofp %v11 : vector<192xi8> to vector<192xf32>
  %v13 = arith.trunci %v10 : vector<192xi32> to vector<192xi8>
  %v14 = arith.sitofp %v13 : vector<192xi8> to vector<192xf32>
  %v16 = arith.mulf %v12, %c15 : vector<192xf32>
  %v17 = arith.maximumf %v16, %v14 : vector<192xf32>
  %v18 = arith.bitcast %v17 : vector<192xf32> to vector<192xi32>
  %v19 = vector.interleave %v18, %v18 : vector<192xi32> -> vector<384xi32>
  %v20 = vector.extract_strided_slice %v19 {offsets = [82], sizes = [192], strides = [1]} : vector<384xi32> to vector<192xi32>
  vector.transfer_write %v18, %m3[%c3] : vector<192xi32>, memref<?xi32>
  vector.store %v20, %m4[%c3] : memref<192xi32>, vector<192xi32>
  return
}
