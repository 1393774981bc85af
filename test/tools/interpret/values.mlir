// The interpreter and compiled code print the same values.
// RUN: polyhex run --interpret %s | FileCheck %s --match-full-lines --strict-whitespace
// RUN: polyhex run -O0 %s | FileCheck %s --match-full-lines --strict-whitespace

func.func private @printMemrefI32(memref<*xi32>) attributes {llvm.emit_c_interface}

func.func @numbers() {
  %big = arith.constant 0xffffffffffffffffffffffff : i200
  %by = arith.constant 160 : i200
  %square = arith.muli %big, %big : i200
  %top = arith.shrui %square, %by : i200
  %low = arith.trunci %top : i200 to i64
  // CHECK:4294967295
  vector.print %low : i64
  %ones = arith.constant -1 : i64
  %l, %h = arith.mului_extended %ones, %ones : i64
  // CHECK-NEXT:-2
  vector.print %h : i64
  %x = arith.constant dense<[-7, 7, -8]> : vector<3xi5>
  %y = arith.constant dense<[2, -2, 4]> : vector<3xi5>
  %floor = arith.floordivsi %x, %y : vector<3xi5>
  // CHECK-NEXT:( -4, -4, -2 )
  vector.print %floor : vector<3xi5>
  %third = arith.constant 0.33333333 : f32
  %up = arith.truncf %third upward : f32 to f16
  // CHECK-NEXT:0.333496
  vector.print %up : f16
  %zeros = arith.constant dense<[-0.0, 0.0, 0x7fc00000]> : vector<3xf32>
  %greatest = vector.reduction <maxnumf>, %zeros : vector<3xf32> into f32
  // CHECK-NEXT:0
  vector.print %greatest : f32
  return
}

func.func @depth(%n: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %done = arith.cmpi eq, %n, %c0 : i32
  cf.cond_br %done, ^end(%c0 : i32), ^deeper
^deeper:
  %less = arith.subi %n, %c1 : i32
  %inner = call @depth(%less) : (i32) -> i32
  %more = arith.addi %inner, %c1 : i32
  cf.br ^end(%more : i32)
^end(%result: i32):
  return %result : i32
}

// If each insert copied the tensor, this would take many minutes.
func.func @inserts() -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 500000 : index
  %last = arith.constant 499999 : index
  %zeros = tensor.splat %c0[%n] : tensor<?xindex>
  %filled = scf.for %i = %c0 to %n step %c1 iter_args(%t = %zeros) -> tensor<?xindex> {
    %odd = arith.index_cast %i : index to i1
    %next = scf.if %odd -> tensor<?xindex> {
      %u = tensor.insert %i into %t[%i] : tensor<?xindex>
      scf.yield %u : tensor<?xindex>
    } else {
      scf.yield %t : tensor<?xindex>
    }
    scf.yield %next : tensor<?xindex>
  }
  %new = tensor.extract %filled[%last] : tensor<?xindex>
  %old = tensor.extract %zeros[%last] : tensor<?xindex>
  %difference = arith.subi %new, %old : index
  return %difference : index
}

memref.global @matrix : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>

func.func @main() {
  call @numbers() : () -> ()
  %n = arith.constant 50000 : i32
  %depth = call @depth(%n) : (i32) -> i32
  // CHECK-NEXT:50000
  vector.print %depth : i32
  %inserted = call @inserts() : () -> index
  // CHECK-NEXT:499999
  vector.print %inserted : index

  %matrix = memref.get_global @matrix : memref<2x3xi32>
  %c0 = arith.constant 0 : index
  %pad = arith.constant -1 : i32
  %mask = vector.constant_mask [1, 4] : vector<2x4xi1>
  %columns = vector.transfer_read %matrix[%c0, %c0], %pad, %mask
      {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<2x3xi32>, vector<4x2xi32>
  // CHECK-NEXT:( ( 1, -1 ), ( 2, -1 ), ( 3, -1 ), ( -1, -1 ) )
  vector.print %columns : vector<4x2xi32>
  %unranked = memref.cast %matrix : memref<2x3xi32> to memref<*xi32>
  // CHECK-NEXT:Unranked Memref base@ = 0x{{[0-9a-f]+}} rank = 2 offset = 0 sizes = [2, 3] strides = [3, 1] data ={{ }}
  // CHECK-NEXT:{{\[\[}}1,   2,   3],{{ }}
  // CHECK-NEXT: [4,   5,   6]]
  call @printMemrefI32(%unranked) : (memref<*xi32>) -> ()
  return
}
