// RUN: polyhex run %s | FileCheck %s --match-full-lines
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s --match-full-lines
// RUN: polyhex run %s --target hexagon-v66 -O0 | FileCheck %s --match-full-lines
// RUN: polyhex-opt %s --polyhex-configure=target=hexagon-v66 --affine-to-poly --poly-to-scf | FileCheck %s --check-prefix=IR

// Arithmetic on `index` wraps. Each kernel adds to elements of a buffer of zeros, whose sum is printed.
!row = memref<256xi32>

func.func private @bump(%A: !row, %i: index) {
  %one = arith.constant 1 : i32
  %old = memref.load %A[%i] : !row
  %new = arith.addi %old, %one : i32
  memref.store %new, %A[%i] : !row
  return
}

// The overlap check joins the test of the parameters, so there is one fallback.
// IR-LABEL: @product
// IR: polyhex.independent
// IR: } else {
// IR-NOT: scf.if
// IR: } {polyhex.disjoint, polyhex.in_range}
func.func @product(%A: !row, %B: !row, %n: index) -> i32 attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1 : i32
  %end = arith.muli %n, %c4 : index
  scf.for %i = %c0 to %end step %c1 {
    %old = memref.load %B[%i] : !row
    %new = arith.addi %old, %one : i32
    memref.store %new, %A[%i] : !row
  }
  %count = scf.for %i = %c0 to %end step %c1 iter_args(%so_far = %one) -> i32 {
    %next = arith.addi %so_far, %one : i32
    scf.yield %next : i32
  }
  return %count : i32
}

func.func @affine_bound(%A: !row, %n: index) attributes {no_inline} {
  affine.for %i = 0 to affine_map<()[n] -> (4 * n + 1)>()[%n] {
    func.call @bump(%A, %i) : (!row, index) -> ()
  }
  return
}

// The load is of the element that the iteration before has stored.
func.func @subscript(%A: !row, %n: index) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %natural = arith.maxsi %n, %c0 : index
  affine.for %i = 0 to 100 {
    %old = affine.load %A[%i + 4 * symbol(%natural) + 200] : !row
    %new = arith.addi %old, %one : i32
    affine.store %new, %A[%i + 1] : !row
  }
  return
}

// A subscript that is in bounds from its start cannot wrap later.
// IR-LABEL: @proved
// IR-NOT: scf.if
// IR: polyhex.independent
func.func @proved(%A: memref<?xi32>, %n: index, %value: i32) {
  affine.for %i = 0 to %n {
    affine.store %value, %A[100 * %i + 1] : memref<?xi32>
  }
  return
}

func.func @span(%A: !row, %start: i32) attributes {no_inline} {
  %one = arith.constant 1 : i32
  %length = arith.constant 64 : i32
  %end = arith.addi %start, %length : i32
  scf.for %i = %start to %end step %one : i32 {
    %k = arith.subi %i, %start : i32
    %at = arith.index_cast %k : i32 to index
    memref.store %one, %A[%at] : !row
  }
  return
}

func.func @last_step(%A: !row, %start: index, %end: index, %step: index) attributes {no_inline} {
  %c7 = arith.constant 7 : index
  scf.for %i = %start to %end step %c7 {
    %at = arith.subi %i, %start : index
    func.call @bump(%A, %at) : (!row, index) -> ()
  }
  scf.for %i = %start to %end step %step {
    %at = arith.subi %i, %start : index
    func.call @bump(%A, %at) : (!row, index) -> ()
  }
  return
}

!any = memref<16x16xi32, strided<[?, ?], offset: ?>>
func.func @number(%A: !any) attributes {no_inline} {
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 16 {
      %flat = affine.apply affine_map<(i, j) -> (16 * i + j)>(%i, %j)
      %value = arith.index_cast %flat : index to i32
      affine.store %value, %A[%i, %j] : !any
    }
  }
  return
}

func.func private @show_and_clear(%A: !row) attributes {no_inline} {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to 256 iter_args(%so_far = %zero) -> i32 {
    %value = affine.load %A[%i] : !row
    affine.store %zero, %A[%i] : !row
    %next = arith.addi %so_far, %value : i32
    affine.yield %next : i32
  }
  vector.print %sum : i32
  return
}

memref.global "private" @first : !row = dense<0>
memref.global "private" @second : !row = dense<0>
memref.global @minus_one : memref<i32> = dense<-1>

func.func @main() {
  %A = memref.get_global @first : !row
  %B = memref.get_global @second : !row
  %cell = memref.get_global @minus_one : memref<i32>
  %loaded = memref.load %cell[] : memref<i32>
  %ones = arith.index_cast %loaded : i32 to index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c11 = arith.constant 11 : index
  %c49 = arith.constant 49 : index
  %greatest = arith.shrui %ones, %c1 : index
  %below_quarter = arith.shrui %ones, %c2 : index
  %ten = arith.addi %below_quarter, %c11 : index

  // CHECK:      41
  // CHECK-NEXT: 40
  %count = call @product(%A, %B, %ten) : (!row, !row, index) -> i32
  vector.print %count : i32
  call @show_and_clear(%A) : (!row) -> ()
  // CHECK-NEXT: 41
  call @affine_bound(%A, %ten) : (!row, index) -> ()
  call @show_and_clear(%A) : (!row) -> ()
  // CHECK-NEXT: 5050
  %minus_fifty = arith.subi %below_quarter, %c49 : index
  call @subscript(%A, %minus_fifty) : (!row, index) -> ()
  call @show_and_clear(%A) : (!row) -> ()
  // CHECK-NEXT: 0
  %high = arith.constant 2147483640 : i32
  call @span(%A, %high) : (!row, i32) -> ()
  call @show_and_clear(%A) : (!row) -> ()
  // CHECK-NEXT: 8
  %start = arith.subi %greatest, %c11 : index
  call @last_step(%A, %start, %greatest, %c2) : (!row, index, index, index) -> ()
  call @show_and_clear(%A) : (!row) -> ()

  // CHECK-NEXT: 255
  // CHECK-NEXT: 240
  %reversed = memref.reinterpret_cast %A to offset: [255], sizes: [16, 16], strides: [-16, -1]
      : !row to memref<16x16xi32, strided<[-16, -1], offset: 255>>
  %argument = memref.cast %reversed : memref<16x16xi32, strided<[-16, -1], offset: 255>> to !any
  call @number(%argument) : (!any) -> ()
  %corner = affine.load %A[0] : !row
  vector.print %corner : i32
  %upside_down = memref.reinterpret_cast %B to offset: [240], sizes: [16, 16], strides: [-16, 1]
      : !row to memref<16x16xi32, strided<[-16, 1], offset: 240>>
  affine.for %i = 0 to 16 {
    %value = affine.load %A[255 - 16 * %i] : !row
    affine.store %value, %upside_down[%i, 0] : memref<16x16xi32, strided<[-16, 1], offset: 240>>
  }
  %top = affine.load %B[0] : !row
  vector.print %top : i32
  return
}
