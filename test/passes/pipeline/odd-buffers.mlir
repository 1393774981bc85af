// Accesses that upstream's conversions refuse, crash on, or do in the wrong order.
// RUN: polyhex check %s --rounds 2
// RUN: polyhex check %s --rounds 2 -O0
// RUN: polyhex check %s --rounds 2 --target hexagon-v66
// RUN: polyhex compile %s -o - | llvm-nm --undefined-only - | not grep memrefCopy

!back = memref<4x8xi32, strided<[16, -2], offset: 15>>

func.func @affine_vectors_with_a_stride(%data: memref<4x16xi32>) {
  %back = memref.subview %data[0, 15] [4, 8] [1, -2] : memref<4x16xi32> to !back
  affine.for %i = 0 to 3 {
    %row = affine.vector_load %back[%i, %i] : !back, vector<4xi32>
    affine.vector_store %row, %back[%i + 1, 3] : !back, vector<4xi32>
  }
  %tile = affine.vector_load %back[0, 1] : !back, vector<2x3xi32>
  affine.vector_store %tile, %back[2, 0] : !back, vector<2x3xi32>
  return
}

func.func @unranked_sides_overlap(%data: memref<4x16xi32>) {
  %back = memref.subview %data[0, 15] [4, 8] [1, -2] : memref<4x16xi32> to !back
  %left = memref.subview %data[0, 0] [4, 8] [1, 1] : memref<4x16xi32> to memref<4x8xi32, strided<[16, 1]>>
  %source = memref.cast %back : !back to memref<*xi32>
  %target = memref.cast %left : memref<4x8xi32, strided<[16, 1]>> to memref<*xi32>
  memref.copy %source, %target : memref<*xi32> to memref<*xi32>
  return
}

func.func private @copy_any(%source: memref<*xi16>, %target: memref<*xi16>) {
  memref.copy %source, %target : memref<*xi16> to memref<*xi16>
  return
}

func.func @unranked_of_each_rank(%cell: memref<i16>, %other: memref<i16>, %cube: memref<2x3x5xi16>, %turned: memref<5x2x3xi16>) {
  %from_cell = memref.cast %cell : memref<i16> to memref<*xi16>
  %to_cell = memref.cast %other : memref<i16> to memref<*xi16>
  call @copy_any(%from_cell, %to_cell) : (memref<*xi16>, memref<*xi16>) -> ()
  %view = memref.transpose %turned (k, i, j) -> (i, j, k) : memref<5x2x3xi16> to memref<2x3x5xi16, strided<[3, 1, 6]>>
  %from_cube = memref.cast %cube : memref<2x3x5xi16> to memref<*xi16>
  %to_cube = memref.cast %view : memref<2x3x5xi16, strided<[3, 1, 6]>> to memref<*xi16>
  call @copy_any(%from_cube, %to_cube) : (memref<*xi16>, memref<*xi16>) -> ()
  %none = memref.subview %cube[0, 0, 0] [2, 0, 5] [1, 1, 1] : memref<2x3x5xi16> to memref<2x0x5xi16, strided<[15, 5, 1]>>
  %empty = memref.cast %none : memref<2x0x5xi16, strided<[15, 5, 1]>> to memref<*xi16>
  call @copy_any(%empty, %empty) : (memref<*xi16>, memref<*xi16>) -> ()
  return
}

func.func @heap_of_rank_zero_vectors(%x: i32) -> i32 {
  %c2 = arith.constant 2 : index
  %cells = memref.alloc() : memref<3xvector<i32>>
  %stored = vector.broadcast %x : i32 to vector<i32>
  memref.store %stored, %cells[%c2] : memref<3xvector<i32>>
  %loaded = memref.load %cells[%c2] : memref<3xvector<i32>>
  memref.dealloc %cells : memref<3xvector<i32>>
  %y = vector.extract %loaded[] : i32 from vector<i32>
  return %y : i32
}
