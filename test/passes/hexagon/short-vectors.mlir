// Vectors of less than a register, and integers of odd widths, which LLVM handles in scalar registers.
// RUN: polyhex check %s --target hexagon-v66
// RUN: polyhex check %s --target hexagon-v66 -O0

// Each bit stays in its own lane.
func.func @extended_mask(%a: memref<4xi8>, %b: memref<4xi8>, %o: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %x = vector.load %a[%c0] : memref<4xi8>, vector<4xi8>
  %y = vector.load %b[%c0] : memref<4xi8>, vector<4xi8>
  %m = arith.cmpi ne, %x, %y : vector<4xi8>
  %e = arith.extui %m : vector<4xi1> to vector<4xi8>
  %w = vector.bitcast %e : vector<4xi8> to vector<1xi32>
  vector.store %w, %o[%c0] : memref<1xi32>, vector<1xi32>
  return
}

// The amount counts modulo the width.
func.func @odd_funnel(%a: i32, %b: i32, %c: i32) -> i32 {
  %x = arith.trunci %a : i32 to i24
  %y = arith.trunci %b : i32 to i24
  %z = arith.trunci %c : i32 to i24
  %r = llvm.intr.fshl(%x, %y, %z) : (i24, i24, i24) -> i24
  %e = arith.extui %r : i24 to i32
  return %e : i32
}
func.func @short_funnel(%a: memref<2xi8>, %b: memref<2xi8>, %c: memref<2xi8>) {
  %c0 = arith.constant 0 : index
  %x = vector.load %a[%c0] : memref<2xi8>, vector<2xi8>
  %y = vector.load %b[%c0] : memref<2xi8>, vector<2xi8>
  %z = vector.load %c[%c0] : memref<2xi8>, vector<2xi8>
  %r = llvm.intr.fshr(%x, %y, %z) : (vector<2xi8>, vector<2xi8>, vector<2xi8>) -> vector<2xi8>
  vector.store %r, %a[%c0] : memref<2xi8>, vector<2xi8>
  return
}

// A short store follows a whole one to the same scratch buffer.
func.func @short_store(%a: memref<7x20xi32>, %o: memref<8x4xi32>, %p: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = vector.transfer_read %a[%c1,%c1], %p {in_bounds=[true, false], permutation_map = affine_map<(d0,d1)->(0,d0)>} : memref<7x20xi32>, vector<8x4xi32>
  vector.transfer_write %v, %o[%c0,%c0] : vector<8x4xi32>, memref<8x4xi32>
  return
}
