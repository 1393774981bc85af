// RUN: polyhex-opt %s --affine-to-poly --poly-schedule=target=x86-64-v3 --poly-to-scf | FileCheck %s
// RUN: polyhex-opt %s --affine-to-poly --poly-schedule="budget=100" -o /dev/null 2>&1 | FileCheck %s --check-prefix BUDGET
// RUN: polyhex-opt %s --polyhex-pipeline="threads=2" --emit-llvm | FileCheck %s --check-prefix THREADS
// RUN: polyhex check %s --rounds 1 --target x86-64-v3 --threads 2

// BUDGET: loops left in source order: the isl operation budget ran out

// The stages share the loop over rows, and four rows of the intermediate image remain.
// CHECK-LABEL: func @stages
// CHECK: memref.alloc{{.*}} : memref<4x500xf32>
func.func @stages(%out: memref<298x500xf32> {llvm.noalias}, %in: memref<300x501xf32> {llvm.noalias}) {
  %across = memref.alloc() : memref<300x500xf32>
  affine.for %y = 0 to 300 {
    affine.for %x = 0 to 500 {
      %a = affine.load %in[%y, %x] : memref<300x501xf32>
      %b = affine.load %in[%y, %x + 1] : memref<300x501xf32>
      %sum = arith.addf %a, %b : f32
      affine.store %sum, %across[%y, %x] : memref<300x500xf32>
    }
  }
  affine.for %y = 0 to 298 {
    affine.for %x = 0 to 500 {
      %a = affine.load %across[%y, %x] : memref<300x500xf32>
      %b = affine.load %across[%y + 2, %x] : memref<300x500xf32>
      %difference = arith.subf %a, %b : f32
      affine.store %difference, %out[%y, %x] : memref<298x500xf32>
    }
  }
  memref.dealloc %across : memref<300x500xf32>
  return
}

// CHECK-LABEL: func @transpose
// CHECK-COUNT-5: scf.for
// THREADS-LABEL: define void @transpose(
// THREADS: __kmpc_fork_call
func.func @transpose(%out: memref<601x703xi32> {llvm.noalias}, %in: memref<703x601xi32> {llvm.noalias}) {
  affine.for %i = 0 to 703 {
    affine.for %j = 0 to 601 {
      %value = affine.load %in[%i, %j] : memref<703x601xi32>
      affine.store %value, %out[%j, %i] : memref<601x703xi32>
    }
  }
  return
}

// Too little work for threads. The loop along the rows gets the lanes.
// CHECK-LABEL: func @columns
// CHECK: scf.for
// CHECK: polyhex.vectorize = 24
// THREADS-LABEL: define void @columns(
// THREADS-NOT: __kmpc_fork_call
// THREADS: ret void
func.func @columns(%sums: memref<40xf32> {llvm.noalias}, %in: memref<12x40xf32> {llvm.noalias}) {
  affine.for %j = 0 to 40 {
    affine.for %i = 0 to 12 {
      %value = affine.load %in[%i, %j] : memref<12x40xf32>
      %old = affine.load %sums[%j] : memref<40xf32>
      %sum = arith.addf %old, %value : f32
      affine.store %sum, %sums[%j] : memref<40xf32>
    }
  }
  return
}
