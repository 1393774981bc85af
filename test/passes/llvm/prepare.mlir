// RUN: polyhex-opt %s --prepare-for-llvm | FileCheck %s --check-prefix=IR
// RUN: polyhex run %s | FileCheck %s
// RUN: polyhex run %s -O0 | FileCheck %s
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s
// RUN: polyhex compile %s -o - | llvm-nm --undefined-only - | not grep memrefCopy

memref.global "private" @grid : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>

// Without hoisting, this takes 4 GB of stack.
// IR-LABEL: @sum_through_stack
// IR-NEXT: memref.alloca
func.func @sum_through_stack(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c0) -> index {
    %cell = memref.alloca() {alignment = 128} : memref<10000xindex>
    %at = arith.andi %i, %c1 : index
    memref.store %at, %cell[%at] : memref<10000xindex>
    %x = memref.load %cell[%at] : memref<10000xindex>
    %next = arith.addi %sum, %x : index
    scf.yield %next : index
  }
  return %total : index
}

// IR-LABEL: @main
// IR-NOT: memref.copy
func.func @main() {
  %c0 = arith.constant 0 : index
  %n = arith.constant 50000 : index
  %total = call @sum_through_stack(%n) : (index) -> index
  // CHECK: 25000
  vector.print %total : index

  %grid = memref.get_global @grid : memref<2x3xi32>
  %column = memref.subview %grid[0, 1] [2, 1] [1, 1] : memref<2x3xi32> to memref<2xi32, strided<[3], offset: 1>>
  %dense = memref.alloc() : memref<2xi32>
  memref.copy %column, %dense : memref<2xi32, strided<[3], offset: 1>> to memref<2xi32>
  %both = vector.load %dense[%c0] : memref<2xi32>, vector<2xi32>
  // CHECK-NEXT: ( 2, 5 )
  vector.print %both : vector<2xi32>
  memref.dealloc %dense : memref<2xi32>
  return
}
