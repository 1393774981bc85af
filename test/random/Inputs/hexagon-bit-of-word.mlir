// LLVM's optimizer would load the word as a mask, to take its lowest bit.
// RANGE: %p0 -2 4
// RANGE: %p1 0 1
// SHAPE: %m0 4 3
// SHAPE: %m1 4 1
func.func @vectors_8104940(%m0: memref<?x?xi32> {llvm.align = 128 : i64}, %m1: memref<?x?xi16> {llvm.align = 128 : i64}, %m2: memref<1x3xi32> {llvm.align = 128 : i64}, %m3: memref<2xi8> {llvm.align = 128 : i64}, %m4: memref<2xi8> {llvm.align = 128 : i64}, %p0: i32, %p1: i32) {
  %c3 = arith.constant 0 : index
  %c4 = arith.constant 7 : i32
  %c7 = arith.constant 7 : i16
  %v5 = vector.transfer_read %m0[%c3, %c3], %c4 : memref<?x?xi32>, vector<2x1xi32>
  %v6 = vector.shape_cast %v5 : vector<2x1xi32> to vector<2xi32>
  %v8 = vector.transfer_read %m1[%c3, %c3], %c7 : memref<?x?xi16>, vector<2x1xi16>
  %v9 = vector.shape_cast %v8 : vector<2x1xi16> to vector<2xi16>
  %v10 = vector.transfer_read %m2[%c3, %c3], %c4 : memref<1x3xi32>, vector<2x1xi32>
  %v11 = vector.shape_cast %v10 : vector<2x1xi32> to vector<2xi32>
  %v24 = arith.trunci %v6 : vector<2xi32> to vector<2xi16>
  %v25 = arith.cmpi ule, %v9, %v24 : vector<2xi16>
  %v26 = arith.trunci %v11 : vector<2xi32> to vector<2xi1>
  %v27 = arith.ori %v25, %v26 : vector<2xi1>
  %v34 = arith.extui %v27 : vector<2xi1> to vector<2xi8>
  vector.store %v34, %m3[%c3] : memref<2xi8>, vector<2xi8>
  return
}
