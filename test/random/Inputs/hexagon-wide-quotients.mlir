// Several of these divisions pass the same high word on the stack.
// RANGE: %p0 0 1000
func.func @hexagon_wide_quotients(%m0: memref<256xi32> {llvm.noalias, llvm.align = 128 : i64}, %m1: memref<2x2x5xi64> {llvm.noalias, llvm.align = 128 : i64}, %m2: memref<20xi64> {llvm.noalias, llvm.align = 128 : i64}, %p0: i32) {
  %c2 = arith.constant 111 : index
  %c6 = arith.constant 1 : index
  %c8 = arith.constant 2 : index
  %c10 = arith.constant 0 : index
  %c12 = arith.constant dense<[-9, 16279277153045491649, -4, 1800379109373373827, 5]> : vector<5xi65>
  %c15 = arith.constant dense<59> : vector<2x2x5xi65>
  %c19 = arith.constant dense<1> : vector<2x2x5xi65>
  %v1 = arith.index_cast %p0 : i32 to index
  %v3 = vector.load %m0[%c2] : memref<256xi32>, vector<20xi32>
  %v4 = vector.shape_cast %v3 : vector<20xi32> to vector<2x2x5xi32>
  %v5 = arith.extui %v4 : vector<2x2x5xi32> to vector<2x2x5xi65>
  %v7 = arith.divui %v1, %c6 : index
  %v9 = arith.remui %v7, %c8 : index
  %v11 = arith.addi %v9, %c10 : index
  %v13 = vector.insert %c12, %v5[%v11, %c10] : vector<5xi65> into vector<2x2x5xi65>
  %v20 = arith.ori %v13, %c19 : vector<2x2x5xi65>
  %v21 = arith.ceildivui %v13, %v20 : vector<2x2x5xi65>
  %v22 = arith.shrui %v21, %c15 : vector<2x2x5xi65>
  %v23 = arith.xori %v21, %v22 : vector<2x2x5xi65>
  %v24 = arith.trunci %v23 : vector<2x2x5xi65> to vector<2x2x5xi64>
  %v25 = vector.shape_cast %v24 : vector<2x2x5xi64> to vector<20xi64>
  vector.store %v25, %m2[%c10] : memref<20xi64>, vector<20xi64>
  return
}
