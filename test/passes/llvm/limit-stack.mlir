// RUN: polyhex-opt %s --limit-stack | FileCheck %s

// The smallest buffers stay, the source's own do not count, and every exit frees the rest.
// CHECK-LABEL: func @shared
// CHECK-NEXT:    %[[LARGE:.*]] = memref.alloc() {alignment = 128 : i64} : memref<3000xi32>
// CHECK-NEXT:    memref.alloca() {polyhex.scratch} : memref<8192xi8>
// CHECK-NEXT:    memref.alloca() {polyhex.scratch} : memref<512xvector<4xf32>>
// CHECK-NEXT:    memref.alloca() : memref<100000xi8>
// CHECK-NEXT:    cf.cond_br
// CHECK:         memref.dealloc %[[LARGE]]
// CHECK-NEXT:    return
// CHECK:         memref.dealloc %[[LARGE]]
// CHECK-NEXT:    return
func.func @shared(%c: i1) {
  %large = memref.alloca() {alignment = 128, polyhex.scratch} : memref<3000xi32>
  %bytes = memref.alloca() {polyhex.scratch} : memref<8192xi8>
  %vectors = memref.alloca() {polyhex.scratch} : memref<512xvector<4xf32>>
  %own = memref.alloca() : memref<100000xi8>
  cf.cond_br %c, ^one, ^other
^one:
  return
^other:
  return
}

// CHECK-LABEL: func @own_allowance
// CHECK-NEXT:    memref.alloca()
func.func @own_allowance() {
  %all = memref.alloca() {polyhex.scratch} : memref<16384xi8>
  return
}
