// A constant mask is stored with one bit for each lane.
// RANGE: %p0 0 1000
func.func @constant_mask(%m0: memref<256xi32> {llvm.align = 128 : i64}, %m1: memref<1xi8> {llvm.align = 128 : i64}, %m2: memref<2xi8> {llvm.align = 128 : i64}, %m3: memref<2xi8> {llvm.align = 128 : i64}, %p0: i32) {
  %c8 = arith.constant 5 : index
  %c10 = arith.constant 3 : index
  %c12 = arith.constant 0 : index
  %c14 = arith.constant 4 : index
  %c16 = arith.constant 2 : index
  %c53 = arith.constant dense<[1, 0]> : vector<2xi1>
  %c54 = arith.constant 205 : index
  %v1 = arith.index_cast %p0 : i32 to index
  %v55 = vector.load %m0[%c54] : memref<256xi32>, vector<2xi32>
  %v56 = arith.trunci %v55 : vector<2xi32> to vector<2xi1>
  %v57 = memref.alloca() : memref<3xvector<2xi1>>
  memref.store %v56, %v57[%c12] : memref<3xvector<2xi1>>
  %second = arith.constant 1 : index
  memref.store %v56, %v57[%second] : memref<3xvector<2xi1>>
  memref.store %v56, %v57[%c16] : memref<3xvector<2xi1>>
  %v59 = arith.divui %v1, %c14 : index
  %v60 = arith.remui %v59, %c10 : index
  %v61 = arith.addi %v60, %c12 : index
  vector.transfer_write %c53, %v57[%v61] : vector<2xi1>, memref<3xvector<2xi1>>
  %v62 = arith.divui %v1, %c8 : index
  %v63 = arith.remui %v62, %c10 : index
  %v64 = arith.addi %v63, %c12 : index
  %v65 = memref.load %v57[%v64] : memref<3xvector<2xi1>>
  %v66 = arith.extui %v65 : vector<2xi1> to vector<2xi8>
  vector.store %v66, %m2[%c12] : memref<2xi8>, vector<2xi8>
  return
}
