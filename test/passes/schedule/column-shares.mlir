// RUN: polyhex-opt %s --polyhex-configure="target=x86-64-v3 threads=2" --affine-to-poly --poly-schedule | FileCheck %s
// RUN: polyhex check %s --rounds 1 --threads 3 --target x86-64-v3

// Each thread takes whole cache lines of the result, and runs through all rows.
// CHECK-LABEL: func @vector_times_matrix
// CHECK: poly.mark "threads"
// CHECK-NEXT: poly.band {{.*}}floor((j)/304)
func.func @vector_times_matrix(%y: memref<601xf32> {llvm.noalias}, %x: memref<403xf32> {llvm.noalias},
                               %A: memref<403x601xf32> {llvm.noalias}) {
  affine.for %k = 0 to 403 {
    affine.for %j = 0 to 601 {
      %a = affine.load %A[%k, %j] : memref<403x601xf32>
      %weight = affine.load %x[%k] : memref<403xf32>
      %old = affine.load %y[%j] : memref<601xf32>
      %term = arith.mulf %a, %weight : f32
      %new = arith.addf %old, %term : f32
      affine.store %new, %y[%j] : memref<601xf32>
    }
  }
  return
}

// Each column needs its neighbour's last value.
// CHECK-LABEL: func @shifted
// CHECK-NOT: poly.mark "threads"
func.func @shifted(%y: memref<602xi32> {llvm.noalias}, %A: memref<403x601xi32> {llvm.noalias}) {
  affine.for %k = 0 to 403 {
    affine.for %j = 0 to 601 {
      %a = affine.load %A[%k, %j] : memref<403x601xi32>
      %next = affine.load %y[%j + 1] : memref<602xi32>
      %new = arith.addi %next, %a : i32
      affine.store %new, %y[%j] : memref<602xi32>
    }
  }
  return
}
