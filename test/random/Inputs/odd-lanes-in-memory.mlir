// Two vectors of 40 three-bit lanes lie side by side in memory. A store of the first leaves the second alone.
// RANGE: %p0 0 1000
func.func @odd_lanes_in_memory(%m0: memref<256xi32> {llvm.noalias}, %m1: memref<40xi8> {llvm.noalias}, %m2: memref<1xi32> {llvm.noalias}, %p0: i32) {
  %c6 = arith.constant 0 : index
  %c10 = arith.constant 1 : index
  %c15 = arith.constant 32 : index
  %c18 = arith.constant dense<[-2, -1, 0, -2, -1, -1, 2, 2, 3, -4, -2, -1, -4, -3, 1, 0, 2, 1, -4, -4, 1, -2, -3, 2, -1, -3, -1, -4, 1, -3, 0, 2, 3, 2, -4, -1, 1, 3, 0, -4]> : vector<40xi3>
  %c21 = arith.constant 2 : index
  %v1 = arith.index_cast %p0 : i32 to index
  %v16 = vector.load %m0[%c15] : memref<256xi32>, vector<40xi32>
  %v17 = arith.trunci %v16 : vector<40xi32> to vector<40xi3>
  %v19 = memref.alloca() : memref<2xvector<40xi3>>
  memref.store %c18, %v19[%c10] : memref<2xvector<40xi3>>
  %v20 = arith.divui %v1, %c10 : index
  %v22 = arith.remui %v20, %c21 : index
  %v23 = arith.addi %v22, %c6 : index
  vector.transfer_write %v17, %v19[%v23] : vector<40xi3>, memref<2xvector<40xi3>>
  %v24 = memref.load %v19[%c10] : memref<2xvector<40xi3>>
  %v25 = arith.extsi %v24 : vector<40xi3> to vector<40xi8>
  vector.store %v25, %m1[%c6] : memref<40xi8>, vector<40xi8>
  return
}
