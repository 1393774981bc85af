// A vector of halves is the seventh argument of a call.
// RANGE: %p0 0 1000
func.func @halves_on_stack(%m0: memref<256xi32> {llvm.noalias, llvm.align = 128 : i64}, %m1: memref<32xi16> {llvm.noalias, llvm.align = 128 : i64}, %m2: memref<1xi16> {llvm.noalias, llvm.align = 128 : i64}, %m3: memref<32xi16> {llvm.noalias, llvm.align = 128 : i64}, %m4: memref<32xi16> {llvm.noalias, llvm.align = 128 : i64}, %p0: i32) {
  %c6 = arith.constant dense<0.3> : vector<32xf16>
  %c8 = arith.constant dense<-1.0> : vector<32xf16>
  %c10 = arith.constant 0 : index
  %c11 = arith.constant 1 : index
  %c14 = arith.constant 2 : index
  %c17 = arith.constant 33 : index
  %c27 = arith.constant dense<1.0> : vector<32xf16>
  %c45 = arith.constant 239 : index
  %c47 = arith.constant 142 : index
  %c49 = arith.constant 57 : index
  %c51 = arith.constant 136 : index
  %c53 = arith.constant 28 : index
  %c55 = arith.constant 209 : index
  %v1 = arith.index_cast %p0 : i32 to index
  %v9 = memref.alloca() : memref<2xvector<32xf16>>
  memref.store %c8, %v9[%c10] : memref<2xvector<32xf16>>
  %v18 = vector.load %m0[%c17] : memref<256xi32>, vector<32xi32>
  %v19 = arith.trunci %v18 : vector<32xi32> to vector<32xi8>
  %v20 = arith.sitofp %v19 : vector<32xi8> to vector<32xf16>
  %v21 = arith.mulf %v20, %c6 : vector<32xf16>
  %v22 = arith.divui %v1, %c11 : index
  %v23 = arith.remui %v22, %c14 : index
  %v24 = arith.addi %v23, %c10 : index
  %v25 = vector.transfer_read %v9[%v24], %v21 : memref<2xvector<32xf16>>, vector<32xf16>
  %v46 = memref.load %m0[%c45] : memref<256xi32>
  %v48 = memref.load %m0[%c47] : memref<256xi32>
  %v50 = memref.load %m0[%c49] : memref<256xi32>
  %v52 = memref.load %m0[%c51] : memref<256xi32>
  %v54 = memref.load %m0[%c53] : memref<256xi32>
  %v56 = memref.load %m0[%c55] : memref<256xi32>
  %v57 = vector.constant_mask [7] : vector<32xi1>
  %v58 = func.call @halves_on_stack_v43(%v46, %v48, %v50, %v52, %v54, %v56, %v25, %v57) : (i32, i32, i32, i32, i32, i32, vector<32xf16>, vector<32xi1>) -> vector<32xf16>
  %v59 = arith.cmpf uno, %v58, %v58 : vector<32xf16>
  %v60 = arith.select %v59, %c27, %v58 : vector<32xi1>, vector<32xf16>
  %v61 = arith.bitcast %v60 : vector<32xf16> to vector<32xi16>
  vector.store %v61, %m3[%c10] : memref<32xi16>, vector<32xi16>
  return
}
func.func @halves_on_stack_v43(%w0: i32, %w1: i32, %w2: i32, %w3: i32, %w4: i32, %w5: i32, %a: vector<32xf16>, %on: vector<32xi1>) -> vector<32xf16> attributes {no_inline, passthrough = ["noinline"]} {
  %z = arith.constant dense<0.0> : vector<32xf16>
  %r = arith.select %on, %a, %z : vector<32xi1>, vector<32xf16>
  return %r : vector<32xf16>
}
