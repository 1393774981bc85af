// RUN: ulimit -t 20
// RUN: polyhex check %s --rounds 1
// RUN: python3 %S/Inputs/swaps.py 60 | polyhex-opt --prepare-for-llvm | FileCheck %s

// Buffers that trade places many times are followed once each, and leave their loop.
// CHECK-COUNT-2: memref.alloca
// CHECK-NEXT:    scf.for

// Inlined, the callee would take more stack in each iteration.
func.func private @with_frame(%x: i32) -> i32 {
  %n = llvm.mlir.constant(64 : i64) : i64
  %p = llvm.alloca %n x i32 : (i64) -> !llvm.ptr
  llvm.store volatile %x, %p : i32, !llvm.ptr
  %y = llvm.load volatile %p : !llvm.ptr -> i32
  return %y : i32
}
func.func @many_calls(%x: i32) -> i32 {
  %r = affine.for %i = 0 to 1000000 iter_args(%s = %x) -> i32 {
    %y = func.call @with_frame(%s) : (i32) -> i32
    affine.yield %y : i32
  }
  return %r : i32
}
