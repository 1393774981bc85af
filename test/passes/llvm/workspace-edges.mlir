// RUN: polyhex check %s --function from_poison --rounds 2
// RUN: polyhex compile %s -o %t.o
// RUN: clang %S/Inputs/workspace-edges.c %t.o -L%llvm/lib -Wl,-rpath,%llvm/lib -lomp -o %t && %t

// The buffer that the loop carries starts as poison.
func.func @from_poison(%arg0: index, %arg1: memref<10000xi32>, %arg2: memref<10000xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %0 = ub.poison : memref<10000xi32>
  %1 = scf.for %arg3 = %c0 to %c3 step %c1 iter_args(%arg4 = %0) -> (memref<10000xi32>) {
    %alloc = memref.alloc() : memref<10000xi32>
    %2 = arith.cmpi eq, %arg3, %c0 : index
    scf.if %2 {
      memref.copy %arg1, %alloc : memref<10000xi32> to memref<10000xi32>
    } else {
      affine.for %arg5 = 0 to 10000 {
        %3 = affine.load %arg4[-%arg5 + 9999] : memref<10000xi32>
        %4 = arith.addi %3, %3 : i32
        affine.store %4, %alloc[%arg5] : memref<10000xi32>
      }
      memref.dealloc %arg4 : memref<10000xi32>
    }
    scf.yield %alloc : memref<10000xi32>
  }
  memref.copy %1, %arg2 : memref<10000xi32> to memref<10000xi32>
  memref.dealloc %1 : memref<10000xi32>
  return
}

// The number of threads is known only at run time.
func.func @any_team(%arg0: i32, %arg1: memref<10000xi32>) {
  omp.parallel num_threads(%arg0 : i32) {
    %alloc = memref.alloc() : memref<10000xi32>
    affine.for %arg2 = 0 to 10000 {
      %0 = affine.load %arg1[%arg2] : memref<10000xi32>
      affine.store %0, %alloc[-%arg2 + 9999] : memref<10000xi32>
    }
    omp.barrier
    omp.master {
      memref.copy %alloc, %arg1 : memref<10000xi32> to memref<10000xi32>
      omp.terminator
    }
    memref.dealloc %alloc : memref<10000xi32>
    omp.terminator
  }
  return
}

// Only a `func.func` can fill a large splat at its first use.
memref.global "private" constant @c : memref<300000xi32> = dense<7>
llvm.func @sevens(%arg0: i64) -> i32 {
  %0 = memref.get_global @c : memref<300000xi32>
  %1 = arith.index_cast %arg0 : i64 to index
  %2 = memref.load %0[%1] : memref<300000xi32>
  llvm.return %2 : i32
}

// The first result may go where the argument is, whose update is the second.
func.func @doubles(%arg0: tensor<4xi32> {bufferization.writable = true}) -> (tensor<4xi32>, tensor<4xi32>) {
  %c0 = arith.constant 0 : index
  %c99_i32 = arith.constant 99 : i32
  %0 = arith.addi %arg0, %arg0 : tensor<4xi32>
  %1 = tensor.empty() : tensor<4xi32>
  %2 = linalg.add ins(%arg0, %arg0 : tensor<4xi32>, tensor<4xi32>) outs(%1 : tensor<4xi32>) -> tensor<4xi32>
  %inserted = tensor.insert %c99_i32 into %arg0[%c0] : tensor<4xi32>
  return %2, %inserted : tensor<4xi32>, tensor<4xi32>
}
