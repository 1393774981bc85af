// RUN: polyhex explain %s --target x86-64-v3 --threads 2 | FileCheck %s
// RUN: polyhex check %s --rounds 1 --function ordered_sums --arg 0=37 --arg 1=37x67
// RUN: polyhex check %s --rounds 1 --function ordered_sums --arg 0=3 --arg 1=3x2
// RUN: polyhex check %s --rounds 1 --threads 2 --function nearest --arg 0=401 --arg 1=401x9 --arg 2=35x9
// RUN: polyhex check %s --rounds 1 --threads 0 --function private_row
// RUN: polyhex check %s --rounds 1 --threads 3 --function both_sides

// CHECK-LABEL: @ordered_sums
// CHECK-DAG: 8 rows run side by side, in lanes
// CHECK-DAG: has its gathers replaced by short loads and transpositions
func.func @ordered_sums(%out: memref<?xf32> {llvm.noalias}, %in: memref<?x?xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = memref.dim %in, %c0 : memref<?x?xf32>
  %columns = memref.dim %in, %c1 : memref<?x?xf32>
  affine.for %i = 0 to %rows {
    %sum = affine.for %j = 0 to %columns iter_args(%old = %zero) -> f32 {
      %term = affine.load %in[%i, %j] : memref<?x?xf32>
      %new = arith.addf %old, %term : f32
      affine.yield %new : f32
    }
    affine.store %sum, %out[%i] : memref<?xf32>
  }
  return
}

// The scores are never all in memory.
// CHECK-LABEL: @nearest
// CHECK: runs in blocks of {{[0-9]+}} rows
// CHECK: register tiles
// CHECK: copying an operand: has its gathers replaced
func.func @nearest(%out: memref<?xf32> {llvm.noalias}, %points: memref<?x?xf32> {llvm.noalias}, %centres: memref<?x?xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %points, %c0 : memref<?x?xf32>
  %d = memref.dim %points, %c1 : memref<?x?xf32>
  %k = memref.dim %centres, %c0 : memref<?x?xf32>
  affine.for %i = 0 to %n {
    %best = affine.for %c = 0 to %k iter_args(%most = %zero) -> f32 {
      %score = affine.for %f = 0 to %d iter_args(%old = %zero) -> f32 {
        %x = affine.load %points[%i, %f] : memref<?x?xf32>
        %y = affine.load %centres[%c, %f] : memref<?x?xf32>
        %term = arith.mulf %x, %y : f32
        %new = arith.addf %old, %term : f32
        affine.yield %new : f32
      }
      %next = arith.maximumf %most, %score : f32
      affine.yield %next : f32
    }
    affine.store %best, %out[%i] : memref<?xf32>
  }
  return
}

// No array of the source has two dimensions, and yet each thread gets a row.
// CHECK-LABEL: @private_row
// CHECK-DAG: a scratch array is private to each iteration
// CHECK-DAG: runs on several threads
func.func @private_row(%out: memref<32xi32> {llvm.noalias}, %in: memref<32xi32> {llvm.noalias}) {
  %row = memref.alloc() : memref<101xi32>
  affine.for %i = 0 to 32 {
    affine.for %j = 0 to 101 {
      %seed = affine.load %in[%i] : memref<32xi32>
      %place = arith.index_cast %j : index to i32
      %start = arith.muli %seed, %place : i32
      affine.store %start, %row[%j] : memref<101xi32>
    }
    affine.for %t = 0 to 100 {
      affine.for %j = 0 to affine_map<(t) -> (100 - t)>(%t) {
        %left = affine.load %row[%j] : memref<101xi32>
        %right = affine.load %row[%j + 1] : memref<101xi32>
        %half = arith.xori %left, %right : i32
        %new = arith.addi %half, %right : i32
        affine.store %new, %row[%j] : memref<101xi32>
      }
    }
    %root = affine.load %row[0] : memref<101xi32>
    affine.store %root, %out[%i] : memref<32xi32>
  }
  memref.dealloc %row : memref<101xi32>
  return
}

// A scalar that each side of a branch sets hands nothing on to the next iteration.
// CHECK-LABEL: @both_sides
// CHECK: runs on several threads
func.func @both_sides(%out: memref<400x300xi32> {llvm.noalias}, %in: memref<401x301xi32> {llvm.noalias}) {
  %zero = arith.constant 0 : i32
  %chosen = memref.alloca() : memref<i32>
  affine.for %y = 0 to 400 {
    affine.for %x = 0 to 300 {
      %own = affine.load %in[%y, %x] : memref<401x301xi32>
      %is_negative = arith.cmpi slt, %own, %zero : i32
      scf.if %is_negative {
        %below = affine.load %in[%y + 1, %x] : memref<401x301xi32>
        affine.store %below, %chosen[] : memref<i32>
      } else {
        %right = affine.load %in[%y, %x + 1] : memref<401x301xi32>
        affine.store %right, %chosen[] : memref<i32>
      }
      %value = affine.load %chosen[] : memref<i32>
      affine.store %value, %out[%y, %x] : memref<400x300xi32>
    }
  }
  return
}
