// RUN: polyhex-opt %s --polyhex-configure=target=x86-64-v3 --cpu-split-carried --legalize-shuffles | FileCheck %s
// RUN: polyhex check %s --rounds 1 --target x86-64-v3

// Only the load is still three registers wide.
// CHECK:         scf.for {{.*}} -> (vector<8xf32>, vector<8xf32>, vector<8xf32>)
// CHECK-COUNT-3:   arith.mulf {{.*}} : vector<8xf32>
// CHECK-NOT:       vector.shuffle
// CHECK-COUNT-3:   arith.addf {{.*}} : vector<8xf32>
// CHECK-NEXT:      scf.yield
func.func @sums(%A: memref<9x24xf32>, %x: memref<9xf32>, %y: memref<24xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %zero = arith.constant dense<0.0> : vector<24xf32>
  %sums = scf.for %k = %c0 to %c9 step %c1 iter_args(%old = %zero) -> vector<24xf32> {
    %row = vector.load %A[%k, %c0] : memref<9x24xf32>, vector<24xf32>
    %weight = memref.load %x[%k] : memref<9xf32>
    %weights = vector.broadcast %weight : f32 to vector<24xf32>
    %terms = arith.mulf %row, %weights : vector<24xf32>
    %new = arith.addf %old, %terms : vector<24xf32>
    scf.yield %new : vector<24xf32>
  }
  vector.store %sums, %y[%c0] : memref<24xf32>, vector<24xf32>
  return
}
