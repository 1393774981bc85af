// Plans are compared fairly when trip counts are known only at run time.
// RUN: polyhex-opt %s --polyhex-pipeline=target=hexagon-v66 --remarks-filter=polyhex -o /dev/null 2>&1 \
// RUN:   | FileCheck %s
// RUN: polyhex check %s --target hexagon-v66 --function product --arg 0=11x13 --arg 1=13x140 --arg 2=11x140
// RUN: polyhex check %s --target hexagon-v66 --function filter --arg 0=204 --arg 1=5 --arg 2=200
// RUN: polyhex check %s --target hexagon-v66 --function stages --arg 0=9x152 --arg 1=7x150

// A loop over groups of rows has fewer iterations than the loop over rows.
// CHECK-DAG: :[[@LINE+7]]:3: {{.*}}unrolled and jammed by
func.func @product(%a: memref<?x?xi8> {llvm.noalias}, %b: memref<?x?xi8> {llvm.noalias}, %c: memref<?x?xi32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %c, %c0 : memref<?x?xi32>
  %columns = memref.dim %c, %c1 : memref<?x?xi32>
  %depth = memref.dim %a, %c1 : memref<?x?xi8>
  affine.for %i = 0 to %rows {
    affine.for %j = 0 to %columns {
      %zero = arith.constant 0 : i32
      %sum = affine.for %k = 0 to %depth iter_args(%partial = %zero) -> i32 {
        %x = affine.load %a[%i, %k] : memref<?x?xi8>
        %y = affine.load %b[%k, %j] : memref<?x?xi8>
        %wide_x = arith.extui %x : i8 to i32
        %wide_y = arith.extui %y : i8 to i32
        %product = arith.muli %wide_x, %wide_y : i32
        %next = arith.addi %partial, %product : i32
        affine.yield %next : i32
      }
      affine.store %sum, %c[%i, %j] : memref<?x?xi32>
    }
  }
  return
}

// The taps may be few, so the results are in the lanes.
// CHECK-DAG: :[[@LINE+5]]:3: {{.*}}vectorized with
func.func @filter(%a: memref<?xi16> {llvm.noalias}, %taps: memref<?xi16> {llvm.noalias}, %b: memref<?xi32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %length = memref.dim %b, %c0 : memref<?xi32>
  %count = memref.dim %taps, %c0 : memref<?xi16>
  affine.for %i = 0 to %length {
    %zero = arith.constant 0 : i32
    %sum = affine.for %k = 0 to %count iter_args(%partial = %zero) -> i32 {
      %x = affine.load %a[%i + %k] : memref<?xi16>
      %y = affine.load %taps[%k] : memref<?xi16>
      %wide_x = arith.extsi %x : i16 to i32
      %wide_y = arith.extsi %y : i16 to i32
      %product = arith.muli %wide_x, %wide_y : i32
      %next = arith.addi %partial, %product : i32
      affine.yield %next : i32
    }
    affine.store %sum, %b[%i] : memref<?xi32>
  }
  return
}

// The second stage could be collapsed into one row, which has the iterations of both its loops.
// CHECK-DAG: :[[@LINE+8]]:3: {{.*}}fused into the loops that read its buffer
func.func @stages(%a: memref<?x?xi8> {llvm.noalias}, %b: memref<?x?xi8> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %height = memref.dim %b, %c0 : memref<?x?xi8>
  %width = memref.dim %b, %c1 : memref<?x?xi8>
  %rows = affine.apply affine_map<()[height] -> (height + 2)>()[%height]
  %across = memref.alloc(%rows, %width) : memref<?x?xi8>
  affine.for %y = 0 to %rows {
    affine.for %x = 0 to %width {
      %u = affine.load %a[%y, %x] : memref<?x?xi8>
      %v = affine.load %a[%y, %x + 2] : memref<?x?xi8>
      %most = arith.maxui %u, %v : i8
      affine.store %most, %across[%y, %x] : memref<?x?xi8>
    }
  }
  affine.for %y = 0 to %height {
    affine.for %x = 0 to %width {
      %u = affine.load %across[%y, %x] : memref<?x?xi8>
      %v = affine.load %across[%y + 2, %x] : memref<?x?xi8>
      %most = arith.maxui %u, %v : i8
      affine.store %most, %b[%y, %x] : memref<?x?xi8>
    }
  }
  memref.dealloc %across : memref<?x?xi8>
  return
}
