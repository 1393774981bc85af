// RUN: polyhex-opt %s --polyhex-configure="target=x86-64-v3 threads=2" --affine-to-poly --poly-schedule | FileCheck %s
// RUN: polyhex-opt %s --polyhex-pipeline=threads=2 | FileCheck %s --check-prefix OMP
// RUN: polyhex check %s --rounds 1 --threads 2 --function scratch_row
// RUN: polyhex check %s --rounds 4 --threads 2 --function strips
// RUN: polyhex check %s --rounds 1 --threads 3 --function narrow
// RUN: polyhex check %s --rounds 1 --threads 2 --function unknown_sizes --arg 0=231x257 --arg 1=231x300 --arg 2=300x257
// RUN: polyhex check %s --rounds 1 --threads 2 --function stages --arg 0=397x500 --arg 1=400x500
// RUN: polyhex check %s --rounds 1 --threads 3 --function stages --arg 0=2x9 --arg 1=5x9
// RUN: polyhex check %s --rounds 1 --threads 2 --function running_stage
// RUN: polyhex check %s --rounds 1 --threads 2 --target x86-64-v2 --function shortest_paths

// There are too few columns to share, so the threads share strips of rows.
// CHECK-LABEL: func @narrow
// CHECK: poly.mark "threads"
// CHECK-NEXT: poly.band {{.*}}floor((i)/
func.func @narrow(%C: memref<240x8xf32> {llvm.noalias}, %A: memref<240x900xf32> {llvm.noalias}, %B: memref<900x8xf32> {llvm.noalias}) {
  affine.for %i = 0 to 240 {
    affine.for %j = 0 to 8 {
      affine.for %k = 0 to 900 {
        %a = affine.load %A[%i, %k] : memref<240x900xf32>
        %b = affine.load %B[%k, %j] : memref<900x8xf32>
        %old = affine.load %C[%i, %j] : memref<240x8xf32>
        %term = arith.mulf %a, %b : f32
        %new = arith.addf %old, %term : f32
        affine.store %new, %C[%i, %j] : memref<240x8xf32>
      }
    }
  }
  return
}

// Threads share the strips of each packed block.
// CHECK-LABEL: func @unknown_sizes
// CHECK: poly.extension
// CHECK: poly.mark "threads"
func.func @unknown_sizes(%C: memref<?x?xf64> {llvm.noalias}, %A: memref<?x?xf64> {llvm.noalias}, %B: memref<?x?xf64> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %C, %c0 : memref<?x?xf64>
  %columns = memref.dim %C, %c1 : memref<?x?xf64>
  %steps = memref.dim %A, %c1 : memref<?x?xf64>
  affine.for %i = 0 to %rows {
    affine.for %j = 0 to %columns {
      affine.for %k = 0 to %steps {
        %a = affine.load %A[%i, %k] : memref<?x?xf64>
        %b = affine.load %B[%k, %j] : memref<?x?xf64>
        %old = affine.load %C[%i, %j] : memref<?x?xf64>
        %term = arith.mulf %a, %b : f64
        %new = arith.addf %old, %term : f64
        affine.store %new, %C[%i, %j] : memref<?x?xf64>
      }
    }
  }
  return
}

// Each chunk starts the first stage three rows early, and the second two.
// CHECK-LABEL: func @stages
// CHECK: poly.mark "threads"
// CHECK-NEXT: poly.band {{.*}}S0[i, j, i2] -> [(i2)]
func.func @stages(%out: memref<?x?xi32>, %in: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %height = memref.dim %in, %c0 : memref<?x?xi32>
  %width = memref.dim %in, %c1 : memref<?x?xi32>
  %squares = memref.alloc(%height, %width) : memref<?x?xi32>
  %sums = memref.alloc(%height, %width) : memref<?x?xi32>
  affine.for %y = 0 to %height {
    affine.for %x = 0 to %width {
      %a = affine.load %in[%y, %x] : memref<?x?xi32>
      %square = arith.muli %a, %a : i32
      affine.store %square, %squares[%y, %x] : memref<?x?xi32>
    }
  }
  affine.for %y = 0 to affine_map<()[h] -> (h - 1)>()[%height] {
    affine.for %x = 0 to %width {
      %a = affine.load %squares[%y, %x] : memref<?x?xi32>
      %b = affine.load %squares[%y + 1, %x] : memref<?x?xi32>
      %sum = arith.addi %a, %b : i32
      affine.store %sum, %sums[%y, %x] : memref<?x?xi32>
    }
  }
  affine.for %y = 0 to affine_map<()[h] -> (h - 3)>()[%height] {
    affine.for %x = 0 to %width {
      %a = affine.load %sums[%y, %x] : memref<?x?xi32>
      %b = affine.load %sums[%y + 2, %x] : memref<?x?xi32>
      %difference = arith.subi %a, %b : i32
      affine.store %difference, %out[%y, %x] : memref<?x?xi32>
    }
  }
  memref.dealloc %squares : memref<?x?xi32>
  memref.dealloc %sums : memref<?x?xi32>
  return
}

// The producer's input is overwritten, so its rows cannot be computed twice.
// CHECK-LABEL: func @running_stage
// CHECK-NOT: poly.mark "threads"
// CHECK: return
func.func @running_stage(%image: memref<400x500xi32> {llvm.noalias}) {
  %squares = memref.alloc() : memref<400x500xi32>
  affine.for %y = 0 to 400 {
    affine.for %x = 0 to 500 {
      %a = affine.load %image[%y, %x] : memref<400x500xi32>
      %square = arith.muli %a, %a : i32
      affine.store %square, %squares[%y, %x] : memref<400x500xi32>
    }
  }
  affine.for %y = 0 to 398 {
    affine.for %x = 0 to 500 {
      %a = affine.load %squares[%y, %x] : memref<400x500xi32>
      %b = affine.load %squares[%y + 2, %x] : memref<400x500xi32>
      %difference = arith.subi %a, %b : i32
      affine.store %difference, %image[%y, %x] : memref<400x500xi32>
    }
  }
  memref.dealloc %squares : memref<400x500xi32>
  return
}

// Only row k stands between the other rows and threads.
// CHECK-LABEL: func @shortest_paths
// CHECK-COUNT-2: poly.mark "threads"
func.func @shortest_paths(%D: memref<1400x1400xi32> {llvm.noalias}) {
  affine.for %k = 696 to 704 {
    affine.for %i = 0 to 1400 {
      affine.for %j = 0 to 1400 {
        %to = affine.load %D[%i, %k] : memref<1400x1400xi32>
        %from = affine.load %D[%k, %j] : memref<1400x1400xi32>
        %old = affine.load %D[%i, %j] : memref<1400x1400xi32>
        %via = arith.addi %to, %from : i32
        %new = arith.minsi %old, %via : i32
        affine.store %new, %D[%i, %j] : memref<1400x1400xi32>
      }
    }
  }
  return
}

// The last values of the scratch row are copied back inside the loop, so each thread has its own.
// OMP-LABEL: func @scratch_row
// OMP: omp.parallel
func.func @scratch_row(%A: memref<400x400xi32> {llvm.noalias}, %row: memref<400xi32> {llvm.noalias}) {
  affine.for %i = 0 to 400 {
    affine.for %j = 0 to 400 {
      %a = affine.load %A[%i, 399 - %j] : memref<400x400xi32>
      affine.store %a, %row[%j] : memref<400xi32>
    }
    affine.for %j = 0 to 400 {
      %a = affine.load %row[%j] : memref<400xi32>
      affine.store %a, %A[%i, %j] : memref<400x400xi32>
    }
  }
  return
}

// Only their rows keep the strips apart, so each thread needs a rolling buffer of its own.
// OMP-LABEL: func @strips
// OMP: omp.parallel
// OMP: llvm.call @omp_get_thread_num
// OMP: llvm.atomicrmw add
// OMP: omp.terminator
func.func @strips(%in: memref<512x1024xi32>, %out: memref<512x1024xi32>) {
  %t = memref.alloc() : memref<512x1024xi32>
  affine.for %b = 0 to 4 {
    affine.for %i = affine_map<(b) -> (128 * b)>(%b) to affine_map<(b) -> (128 * b + 128)>(%b) {
      affine.for %j = 0 to 1024 {
        %x = affine.load %in[%i, %j] : memref<512x1024xi32>
        %y = arith.muli %x, %x : i32
        affine.store %y, %t[%i, %j] : memref<512x1024xi32>
      }
    }
    affine.for %i = affine_map<(b) -> (128 * b + 1)>(%b) to affine_map<(b) -> (128 * b + 128)>(%b) {
      affine.for %j = 0 to 1024 {
        %x = affine.load %t[%i - 1, %j] : memref<512x1024xi32>
        %y = affine.load %t[%i, %j] : memref<512x1024xi32>
        %z = arith.addi %x, %y : i32
        affine.store %z, %out[%i, %j] : memref<512x1024xi32>
      }
    }
  }
  memref.dealloc %t : memref<512x1024xi32>
  return
}
