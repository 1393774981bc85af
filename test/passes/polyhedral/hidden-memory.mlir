// Memory that is read or written where the subscripts of a scop do not show it.
// RUN: polyhex check %s --rounds 2

// The scratch cell outlives the nest, under another name.
func.func @stored_buffer(%a: memref<64xi32>, %b: memref<64xi32>) -> i32 {
  %t = memref.alloca() : memref<i32>
  %slot = memref.alloca() : memref<memref<i32>>
  affine.for %i = 0 to 64 {
    %x = affine.load %a[%i] : memref<64xi32>
    affine.store %x, %t[] : memref<i32>
    affine.for %j = 0 to 64 {
      %y = affine.load %t[] : memref<i32>
      %z = affine.load %b[%j] : memref<64xi32>
      %s = arith.addi %y, %z : i32
      affine.store %s, %b[%j] : memref<64xi32>
    }
    affine.store %t, %slot[] : memref<memref<i32>>
  }
  %u = memref.load %slot[] : memref<memref<i32>>
  %r = memref.load %u[] : memref<i32>
  return %r : i32
}

// A reshape reads its sizes when it runs.
func.func @reshape(%a: memref<64xi32>, %b: memref<4xi32>) {
  %shape = memref.alloca() : memref<2xindex>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  affine.for %i = 0 to 4 {
    affine.store %c8, %shape[0] : memref<2xindex>
    affine.store %c8, %shape[1] : memref<2xindex>
    %v = memref.reshape %a(%shape) : (memref<64xi32>, memref<2xindex>) -> memref<?x?xi32>
    affine.store %c4, %shape[0] : memref<2xindex>
    affine.store %c16, %shape[1] : memref<2xindex>
    affine.for %j = 0 to 4 {
      %x = memref.load %v[%c1, %j] : memref<?x?xi32>
      affine.store %x, %b[%j] : memref<4xi32>
    }
  }
  return
}

// Casts reach the elements behind an empty array.
func.func private @prefix_sums(%p: memref<0xi32>) {
  %a = memref.reinterpret_cast %p to offset: [0], sizes: [256], strides: [1] : memref<0xi32> to memref<256xi32>
  %b = memref.reinterpret_cast %p to offset: [1], sizes: [255], strides: [1] : memref<0xi32> to memref<255xi32, strided<[1], offset: 1>>
  affine.for %i = 0 to 255 {
    %x = affine.load %a[%i] : memref<256xi32>
    %y = affine.load %b[%i] : memref<255xi32, strided<[1], offset: 1>>
    %s = arith.addi %x, %y : i32
    affine.store %s, %b[%i] : memref<255xi32, strided<[1], offset: 1>>
  }
  return
}
func.func @empty_array(%a: memref<256xi32>) {
  %p = memref.reinterpret_cast %a to offset: [0], sizes: [0], strides: [1] : memref<256xi32> to memref<0xi32>
  call @prefix_sums(%p) : (memref<0xi32>) -> ()
  return
}
