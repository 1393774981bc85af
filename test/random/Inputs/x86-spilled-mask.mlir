// The mask of a row of 4 bytes is spilled, and its upper lanes must stay clear.
// SHAPE: %arg0 4 4
func.func @x86_spilled_mask(%arg0: memref<?x?xi8>, %arg1: memref<64x2xi64>, %arg2: memref<4x4xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128_i64 = arith.constant 128 : i64
  %c100_i64 = arith.constant 100 : i64
  %c2 = arith.constant 2 : index
  %dim = memref.dim %arg0, %c0 : memref<?x?xi8>
  %dim_0 = memref.dim %arg0, %c1 : memref<?x?xi8>
  %0 = arith.addi %dim_0, %dim_0 : index
  %1 = arith.addi %0, %0 : index
  %alloc = memref.alloc(%dim, %dim_0) {alignment = 128 : i64, polyhex.scratch} : memref<?x?xi64>
  scf.for %arg3 = %c0 to %dim step %c1 {
    scf.for %arg4 = %c0 to %dim_0 step %c1 {
      %2 = memref.load %arg0[%arg3, %arg4] : memref<?x?xi8>
      %3 = arith.extui %2 : i8 to i64
      %4 = arith.subi %3, %c128_i64 : i64
      memref.store %4, %alloc[%arg3, %arg4] : memref<?x?xi64>
    }
  }
  %alloc_1 = memref.alloc(%dim, %0) {alignment = 128 : i64, polyhex.scratch} : memref<?x?xi64>
  scf.for %arg3 = %c0 to %dim step %c1 {
    scf.for %arg4 = %c0 to %dim_0 step %c1 {
      %2 = memref.load %alloc[%arg3, %arg4] : memref<?x?xi64>
      %3 = arith.subi %2, %c100_i64 : i64
      memref.store %3, %alloc_1[%arg3, %arg4] : memref<?x?xi64>
    }
  }
  scf.for %arg3 = %c0 to %dim step %c1 {
    scf.for %arg4 = %c0 to %dim_0 step %c1 {
      %2 = memref.load %alloc[%arg3, %arg4] : memref<?x?xi64>
      %3 = affine.apply affine_map<(d0, d1) -> (d0 + d1)>(%arg4, %dim_0)
      memref.store %2, %alloc_1[%arg3, %3] : memref<?x?xi64>
    }
  }
  memref.dealloc %alloc : memref<?x?xi64>
  %alloc_2 = memref.alloc(%dim, %1) {alignment = 128 : i64, polyhex.scratch} : memref<?x?xi64>
  scf.for %arg3 = %c0 to %dim step %c1 {
    scf.for %arg4 = %c0 to %0 step %c1 {
      %2 = memref.load %alloc_1[%arg3, %arg4] : memref<?x?xi64>
      memref.store %2, %alloc_2[%arg3, %arg4] : memref<?x?xi64>
    }
  }
  scf.for %arg3 = %c0 to %dim step %c1 {
    scf.for %arg4 = %c0 to %0 step %c1 {
      %2 = memref.load %alloc_1[%arg3, %arg4] : memref<?x?xi64>
      %3 = affine.apply affine_map<(d0, d1) -> (d0 + d1)>(%arg4, %0)
      memref.store %2, %alloc_2[%arg3, %3] : memref<?x?xi64>
    }
  }
  memref.dealloc %alloc_1 : memref<?x?xi64>
  %collapse_shape = memref.collapse_shape %alloc_2 [[0, 1]] : memref<?x?xi64> into memref<?xi64>
  %dim_3 = memref.dim %collapse_shape, %c0 : memref<?xi64>
  scf.for %arg3 = %c0 to %dim_3 step %c1 {
    scf.for %arg4 = %c0 to %c2 step %c1 {
      %2 = memref.load %collapse_shape[%arg3] : memref<?xi64>
      memref.store %2, %arg1[%arg3, %arg4] : memref<64x2xi64>
    }
  }
  memref.dealloc %alloc_2 : memref<?x?xi64>
  return
}
