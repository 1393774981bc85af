// With a buffer of dynamic size on the stack, LLVM would spill vectors at an unaligned base.
// RANGE: %p0 0 0
func.func @views_155(%m0: memref<240xi8>, %m1: memref<240xi8>, %m2: memref<1920xi8>, %m3: memref<11xi32>, %p0: i32) {
  %c2 = arith.constant 227 : index
  %c4 = arith.constant 2 : index
  %c7 = arith.constant 0 : index
  %c11 = arith.constant 1 : index
  %c18 = arith.constant 3 : index
  %c20 = arith.constant 4 : index
  %c25 = arith.constant 90 : index
  %c26 = arith.constant 6 : index
  %c32 = arith.constant -1 : index
  %c37 = arith.constant 5 : index
  %c43 = arith.constant 7 : index
  %c46 = arith.constant 8 : index
  %c48 = arith.constant 9 : index
  %c50 = arith.constant 10 : index
  %c67 = arith.constant 3 : i8
  %c77 = arith.constant 85 : i8
  %v1 = arith.index_cast %p0 : i32 to index
  %v3 = arith.addi %v1, %c2 : index
  %v5 = memref.reinterpret_cast %m0 to offset: [%v3], sizes: [5, 2], strides: [%c4, 1] : memref<240xi8> to memref<5x2xi8, strided<[?, 1], offset: ?>>
  %v6 = memref.transpose %v5 (d0, d1) -> (d0, d1) : memref<5x2xi8, strided<[?, 1], offset: ?>> to memref<5x2xi8, strided<[?, 1], offset: ?>>
  %v8 = arith.addi %v1, %c7 : index
  %v9 = memref.dim %v6, %v8 : memref<5x2xi8, strided<[?, 1], offset: ?>>
  %v10 = arith.index_cast %v9 : index to i32
  memref.store %v10, %m3[%c7] : memref<11xi32>
  %v12 = arith.addi %v1, %c11 : index
  %v13 = memref.dim %v6, %v12 : memref<5x2xi8, strided<[?, 1], offset: ?>>
  %v14 = arith.index_cast %v13 : index to i32
  memref.store %v14, %m3[%c11] : memref<11xi32>
  %v15:6 = memref.extract_strided_metadata %v6 : memref<5x2xi8, strided<[?, 1], offset: ?>> -> memref<i8>, index, index, index, index, index
  %v16 = arith.index_cast %v15#1 : index to i32
  memref.store %v16, %m3[%c4] : memref<11xi32>
  %v17 = arith.index_cast %v15#4 : index to i32
  memref.store %v17, %m3[%c18] : memref<11xi32>
  %v19 = arith.index_cast %v15#5 : index to i32
  memref.store %v19, %m3[%c20] : memref<11xi32>
  %v21 = arith.addi %v1, %c4 : index
  %v22 = memref.alloc(%v21) : memref<5x?xi8>
  memref.copy %v6, %v22 : memref<5x2xi8, strided<[?, 1], offset: ?>> to memref<5x?xi8>  // keep
  %v23 = arith.addi %v1, %c18 : index
  scf.for %i24 = %c7 to %v23 step %c11 {
    func.call @views_155_0(%v22) : (memref<5x?xi8>) -> ()
  }
  memref.copy %v22, %v6 : memref<5x?xi8> to memref<5x2xi8, strided<[?, 1], offset: ?>>  // keep
  memref.dealloc %v22 : memref<5x?xi8>
  %v27 = memref.reinterpret_cast %m1 to offset: [%c25], sizes: [2, %c26], strides: [6, %c11] : memref<240xi8> to memref<2x?xi8, strided<[6, ?], offset: ?>>
  %v28 = memref.expand_shape %v27 [[0, 1], [2]] output_shape [1, 2, %c26] : memref<2x?xi8, strided<[6, ?], offset: ?>> into memref<1x2x?xi8, strided<[12, 6, ?], offset: ?>>
  %v29 = arith.addi %v1, %c11 : index
  %v30 = arith.addi %v1, %c7 : index
  %v31 = arith.addi %v1, %c11 : index
  %v33 = memref.subview %v28[0, %v29, %v30] [%v31, 2, 6] [2, %c32, %c11] : memref<1x2x?xi8, strided<[12, 6, ?], offset: ?>> to memref<?x2x6xi8, strided<[24, ?, ?], offset: ?>>
  %v34 = arith.addi %v1, %c7 : index
  %v35 = memref.dim %v33, %v34 : memref<?x2x6xi8, strided<[24, ?, ?], offset: ?>>
  %v36 = arith.index_cast %v35 : index to i32
  memref.store %v36, %m3[%c37] : memref<11xi32>
  %v38 = arith.addi %v1, %c11 : index
  %v39 = memref.dim %v33, %v38 : memref<?x2x6xi8, strided<[24, ?, ?], offset: ?>>
  %v40 = arith.index_cast %v39 : index to i32
  memref.store %v40, %m3[%c26] : memref<11xi32>
  %v41 = memref.dim %v33, %c4 : memref<?x2x6xi8, strided<[24, ?, ?], offset: ?>>
  %v42 = arith.index_cast %v41 : index to i32
  memref.store %v42, %m3[%c43] : memref<11xi32>
  %v44:8 = memref.extract_strided_metadata %v33 : memref<?x2x6xi8, strided<[24, ?, ?], offset: ?>> -> memref<i8>, index, index, index, index, index, index, index
  %v45 = arith.index_cast %v44#1 : index to i32
  memref.store %v45, %m3[%c46] : memref<11xi32>
  %v47 = arith.index_cast %v44#6 : index to i32
  memref.store %v47, %m3[%c48] : memref<11xi32>
  %v49 = arith.index_cast %v44#7 : index to i32
  memref.store %v49, %m3[%c50] : memref<11xi32>
  scf.for %i51 = %c7 to %c4 step %c11 {
    %v52 = arith.addi %v1, %c11 : index
    %v53 = arith.addi %v1, %c26 : index
    %v54 = memref.alloca(%v52, %c4, %v53) : memref<?x?x?xi8>
    memref.copy %v33, %v54 : memref<?x2x6xi8, strided<[24, ?, ?], offset: ?>> to memref<?x?x?xi8>  // keep
    %v55 = memref.alloc(%c26) : memref<1x2x?xi8, strided<[24, 12, 2], offset: 1>>
    memref.copy %v54, %v55 : memref<?x?x?xi8> to memref<1x2x?xi8, strided<[24, 12, 2], offset: 1>>  // keep
    scf.for %i56 = %c7 to %c4 step %c11 {
      %v57 = arith.addi %v1, %c26 : index
      %v58 = memref.alloca(%v57) : memref<1x2x?xi8>
      memref.copy %v55, %v58 : memref<1x2x?xi8, strided<[24, 12, 2], offset: 1>> to memref<1x2x?xi8>  // keep
      %v59 = memref.dim %v58, %c7 : memref<1x2x?xi8>
      scf.for %i60 = %c7 to %v59 step %c11 {
        %v61 = arith.addi %v1, %c11 : index
        %v62 = memref.dim %v58, %v61 : memref<1x2x?xi8>
        scf.for %i63 = %c7 to %v62 step %c11 {
          %v64 = memref.dim %v58, %c4 : memref<1x2x?xi8>
          scf.for %i65 = %c7 to %v64 step %c11 {
            %v66 = memref.load %v58[%i60, %i63, %i65] : memref<1x2x?xi8>
            %v68 = arith.muli %v66, %c67 : i8
            %v69 = arith.index_cast %i60 : index to i8
            %v70 = arith.addi %v68, %v69 : i8
            %v71 = arith.muli %v70, %c67 : i8
            %v72 = arith.index_cast %i63 : index to i8
            %v73 = arith.addi %v71, %v72 : i8
            %v74 = arith.muli %v73, %c67 : i8
            %v75 = arith.index_cast %i65 : index to i8
            %v76 = arith.addi %v74, %v75 : i8
            %v78 = arith.xori %v76, %c77 : i8
            memref.store %v78, %v58[%i60, %i63, %i65] : memref<1x2x?xi8>
          }
        }
      }
      memref.copy %v58, %v55 : memref<1x2x?xi8> to memref<1x2x?xi8, strided<[24, 12, 2], offset: 1>>  // keep
    }
    memref.copy %v55, %v54 : memref<1x2x?xi8, strided<[24, 12, 2], offset: 1>> to memref<?x?x?xi8>  // keep
    memref.dealloc %v55 : memref<1x2x?xi8, strided<[24, 12, 2], offset: 1>>
    memref.copy %v54, %v33 : memref<?x?x?xi8> to memref<?x2x6xi8, strided<[24, ?, ?], offset: ?>>  // keep
  }
  return
}
func.func private @views_155_0(%m: memref<5x?xi8>) {
  %one = arith.constant 1 : index
  %d0 = arith.constant 0 : index
  %n0 = memref.dim %m, %d0 : memref<5x?xi8>
  %i0 = arith.subi %n0, %one : index
  %d1 = arith.constant 1 : index
  %n1 = memref.dim %m, %d1 : memref<5x?xi8>
  %i1 = arith.subi %n1, %one : index
  %x = memref.load %m[%i0, %i1] : memref<5x?xi8>
  %ones = arith.constant -1 : i8
  %y = arith.xori %x, %ones : i8
  memref.store %y, %m[%i0, %i1] : memref<5x?xi8>
  return
}

