// An i65 takes 16 bytes, so a buffer of 5,000 spans 80,000.
// RUN: %prints host hexagon-v66
// PRINTS: -6394050661399485291

func.func @main() {
  %buf = memref.alloc() : memref<5000xi65>
  %k = arith.constant 2654435761 : i32
  %k2 = arith.constant 12345 : i32
  %k7 = arith.constant 7 : i32
  affine.for %i = 0 to 5000 {
    %j = arith.index_cast %i : index to i32
    %m = arith.muli %j, %k : i32
    %a = arith.addi %m, %k2 : i32
    %s = arith.shrui %a, %k7 : i32
    %t = arith.extui %s : i32 to i65
    affine.store %t, %buf[%i] : memref<5000xi65>
  }
  %v1 = memref.reinterpret_cast %buf to offset: [10], sizes: [4, 150], strides: [151, 1] : memref<5000xi65> to memref<4x150xi65, strided<[151, 1], offset: 10>>
  %v3 = arith.constant 1 : index
  %v4 = arith.constant 4 : index
  %v2 = memref.reinterpret_cast %buf to offset: [37], sizes: [4, 150], strides: [%v3, %v4] : memref<5000xi65> to memref<4x150xi65, strided<[?, ?], offset: 37>>
  affine.for %v5 = 0 to 3 step 1 {
    affine.for %v6 = 1 to 150 step 2 {
      %v7 = affine.load %v1[%v5, %v6] : memref<4x150xi65, strided<[151, 1], offset: 10>>
      %v8 = affine.load %v1[0, (%v6 - 3) mod 150] : memref<4x150xi65, strided<[151, 1], offset: 10>>
      %v9 = arith.subi %v7, %v8 : i65
      affine.store %v9, %v1[%v5, %v6] : memref<4x150xi65, strided<[151, 1], offset: 10>>
      %v10 = affine.load %v1[%v5 + 1, %v6] : memref<4x150xi65, strided<[151, 1], offset: 10>>
      %v11 = affine.load %v1[%v5, %v6 floordiv 2] : memref<4x150xi65, strided<[151, 1], offset: 10>>
      %v12 = arith.addi %v10, %v11 : i65
      affine.store %v12, %v1[%v5, %v6] : memref<4x150xi65, strided<[151, 1], offset: 10>>
    }
  }
  %v14 = arith.constant 3 : index
  %v15 = arith.constant 1 : index
  %v13 = memref.reinterpret_cast %buf to offset: [2], sizes: [9, 3], strides: [%v14, %v15] : memref<5000xi65> to memref<9x3xi65, strided<[?, ?], offset: 2>>
  affine.for %v16 = 1 to 9 step 1 {
    affine.for %v17 = 1 to 3 step 1 {
      %v18 = affine.load %v13[%v16 - 1, %v17 - 1] : memref<9x3xi65, strided<[?, ?], offset: 2>>
      %v19 = affine.load %v13[%v16 floordiv 2, %v17] : memref<9x3xi65, strided<[?, ?], offset: 2>>
      %v20 = arith.addi %v18, %v19 : i65
      %v21 = affine.load %v13[(%v16 - 3) mod 9, %v17] : memref<9x3xi65, strided<[?, ?], offset: 2>>
      %v22 = arith.muli %v20, %v21 : i65
      affine.store %v22, %v13[%v16, %v17 - 1] : memref<9x3xi65, strided<[?, ?], offset: 2>>
    }
  }
  %z = arith.constant 0 : i64
  %k31 = arith.constant 31 : i64
  %h = affine.for %i = 0 to 5000 iter_args(%c = %z) -> i64 {
    %x = affine.load %buf[%i] : memref<5000xi65>
    %sf = arith.constant 64 : i65
    %hi = arith.shrui %x, %sf : i65
    %xx = arith.xori %x, %hi : i65
    %w = arith.trunci %xx : i65 to i64
    %m = arith.muli %c, %k31 : i64
    %n = arith.addi %m, %w : i64
    affine.yield %n : i64
  }
  vector.print %h : i64
  memref.dealloc %buf : memref<5000xi65>
  return
}
