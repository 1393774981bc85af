// A loop that the schedule marks becomes a register tile.
// RUN: polyhex-opt %s --affine-to-scf --vectorize-loops=target=x86-64-v3 --cse | FileCheck %s
// RUN: polyhex check %s

// CHECK-LABEL: @tile
// CHECK: scf.for {{.*}} step %c12
// CHECK:   scf.for {{.*}} -> (vector<12xf64>, vector<12xf64>)
// CHECK:     vector.load
// CHECK-NOT: vector.load
// CHECK-NOT: vector.store
// CHECK:     scf.yield
// CHECK: scf.for {{.*}} -> (vector<4xf64>, vector<4xf64>)
func.func @tile(%c: memref<2x40xf64> {llvm.noalias}, %a: memref<2x30xf64> {llvm.noalias},
                %b: memref<30x40xf64> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c40 = arith.constant 40 : index
  scf.for %j = %c0 to %c40 step %c1 {
    affine.for %k = 0 to 30 {
      affine.for %i = 0 to 2 {
        %left = memref.load %a[%i, %k] : memref<2x30xf64>
        %right = memref.load %b[%k, %j] : memref<30x40xf64>
        %old = memref.load %c[%i, %j] : memref<2x40xf64>
        %product = arith.mulf %left, %right : f64
        %new = arith.addf %old, %product : f64
        memref.store %new, %c[%i, %j] : memref<2x40xf64>
      }
    }
  } {polyhex.independent, polyhex.vectorize = 12 : i64}
  return
}

// CHECK-LABEL: @one_lane
// CHECK-NOT: vector.
func.func @one_lane(%a: memref<40xf64>, %v: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c40 = arith.constant 40 : index
  scf.for %j = %c0 to %c40 step %c1 {
    memref.store %v, %a[%j] : memref<40xf64>
  } {polyhex.independent, polyhex.vectorize = 1 : i64}
  return
}
