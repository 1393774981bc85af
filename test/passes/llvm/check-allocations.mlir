// RUN: polyhex-opt %s --limit-stack --check-allocations | FileCheck %s
// RUN: polyhex compile %s -o %t.o
// RUN: clang %S/Inputs/full_heap.c %t.o -o %t && %t
// RUN: polyhex compile %s --target hexagon-v66 --emit llvm | FileCheck %s --check-prefix=HEXAGON

// HEXAGON: icmp eq ptr {{.*}}, null
// HEXAGON: call void asm sideeffect "r1:0 = memd(##0xbadc0fee)"

// CHECK-LABEL: func @reverse
// CHECK:         %[[COPY:.*]] = memref.alloc()
// CHECK-NEXT:    memref.extract_aligned_pointer_as_index %[[COPY]]
// CHECK:         llvm.intr.trap
func.func @reverse(%row: memref<100000xi32>) {
  %copy = memref.alloca() {polyhex.scratch} : memref<100000xi32>
  affine.for %i = 0 to 100000 {
    %x = affine.load %row[%i] : memref<100000xi32>
    affine.store %x, %copy[99999 - %i] : memref<100000xi32>
  }
  memref.copy %copy, %row : memref<100000xi32> to memref<100000xi32>
  return
}
