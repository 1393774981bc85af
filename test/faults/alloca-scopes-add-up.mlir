// Three scopes of 3 MiB each fit a stack of 8 MiB, since each ends before the next.
// RUN: %prints host hexagon-v66
// PRINTS: 0
// PRINTS: 0
// PRINTS: 0

func.func private @use(%m: memref<1048576xi8>) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %z = arith.constant 1 : i8
  %p = memref.extract_aligned_pointer_as_index %m : memref<1048576xi8> -> index
  linalg.fill ins(%z : i8) outs(%m : memref<1048576xi8>)
  %c = arith.cmpi eq, %p, %c0 : index
  vector.print %c : i1
  return
}
func.func @main() {
  memref.alloca_scope { %a = memref.alloca() : memref<3x1048576xi8>
    %v = memref.reinterpret_cast %a to offset: [0], sizes: [1048576], strides: [1] : memref<3x1048576xi8> to memref<1048576xi8>
    func.call @use(%v) : (memref<1048576xi8>) -> () }
  memref.alloca_scope { %a = memref.alloca() : memref<3x1048576xi8>
    %v = memref.reinterpret_cast %a to offset: [0], sizes: [1048576], strides: [1] : memref<3x1048576xi8> to memref<1048576xi8>
    func.call @use(%v) : (memref<1048576xi8>) -> () }
  memref.alloca_scope { %a = memref.alloca() : memref<3x1048576xi8>
    %v = memref.reinterpret_cast %a to offset: [0], sizes: [1048576], strides: [1] : memref<3x1048576xi8> to memref<1048576xi8>
    func.call @use(%v) : (memref<1048576xi8>) -> () }
  return
}
