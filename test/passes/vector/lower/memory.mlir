// Accesses to memory that does not hold elements as a register holds lanes.
// RUN: polyhex run %s | FileCheck %s
// RUN: polyhex run %s --interpret | FileCheck %s
// RUN: polyhex run %s -O0 | FileCheck %s
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s
// RUN: polyhex run %s --target hexagon-v66 -O0 | FileCheck %s

memref.global @table : memref<3x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]>
memref.global @twelves : memref<2x4xi12> = dense<[[1, -2, 300, -400], [5, 6, 7, 8]]>
memref.global @flags : memref<40xi1> = dense<false>
!backwards = memref<3xi32, strided<[-4], offset: 9>>

func.func @strided() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant -1 : i32
  %table = memref.get_global @table : memref<3x4xi32>
  %up = memref.reinterpret_cast %table to offset: [9], sizes: [3], strides: [-4] : memref<3x4xi32> to !backwards
  %at = arith.constant dense<[[2, 0], [1, 99]]> : vector<2x2xi8>
  %on = arith.constant dense<[[true, true], [true, false]]> : vector<2x2xi1>
  %else = arith.constant dense<0> : vector<2x2xi32>
  %picked = vector.gather %up[%c0][%at], %on, %else : !backwards, vector<2x2xi8>, vector<2x2xi1>, vector<2x2xi32> into vector<2x2xi32>
  // CHECK: ( ( 2, 10 ), ( 6, 0 ) )
  vector.print %picked : vector<2x2xi32>

  // The mask has the memref's order, and no broadcast dimension.
  %corner = vector.constant_mask [3, 1] : vector<3x2xi1>
  %turned = vector.mask %corner {
    vector.transfer_read %table[%c1, %c1], %pad {in_bounds = [true, true, false], permutation_map = affine_map<(i, j) -> (j, 0, i)>}
      : memref<3x4xi32>, vector<2x2x3xi32>
  } : vector<3x2xi1> -> vector<2x2x3xi32>
  // CHECK-NEXT: ( ( ( 6, 10, -1 ), ( 6, 10, -1 ) ), ( ( -1, -1, -1 ), ( -1, -1, -1 ) ) )
  vector.print %turned : vector<2x2x3xi32>

  %first = vector.constant_mask [1] : vector<2xi1>
  %rest = vector.mask %first, %picked {
    vector.transfer_read %table[%c0, %c0], %pad {in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (j, 0)>}
      : memref<3x4xi32>, vector<2x2xi32>
  } : vector<2xi1> -> vector<2x2xi32>
  // CHECK-NEXT: ( ( 1, 1 ), ( 6, 0 ) )
  vector.print %rest : vector<2x2xi32>
  return
}

func.func @packed() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %twelves = memref.get_global @twelves : memref<2x4xi12>
  %odd = arith.constant dense<[false, true, false, true]> : vector<4xi1>
  %row = vector.load %twelves[%c0, %c0] : memref<2x4xi12>, vector<4xi12>
  vector.compressstore %twelves[%c1, %c1], %odd, %row : memref<2x4xi12>, vector<4xi1>, vector<4xi12>
  %all = vector.load %twelves[%c0, %c0] : memref<2x4xi12>, vector<2x4xi12>
  // CHECK-NEXT: ( ( 1, -2, 300, -400 ), ( 5, -2, -400, 8 ) )
  vector.print %all : vector<2x4xi12>

  // A loop that may be vectorized, and a read that passes the end.
  %flags = memref.get_global @flags : memref<40xi1>
  %true = arith.constant true
  %false = arith.constant false
  affine.for %i = 0 to 38 {
    affine.store %true, %flags[%i] : memref<40xi1>
  }
  %c35 = arith.constant 35 : index
  %bits = vector.transfer_read %flags[%c35], %false : memref<40xi1>, vector<8xi1>
  // CHECK-NEXT: ( 1, 1, 1, 0, 0, 0, 0, 0 )
  vector.print %bits : vector<8xi1>
  return
}

func.func @vectors() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  // In a vector, rows of three are padded to four.
  %scalars = memref.alloca() : memref<2x3xi32>
  %view = vector.type_cast %scalars : memref<2x3xi32> to memref<vector<2x3xi32>>
  memref.store %v, %view[] : memref<vector<2x3xi32>>
  %x = memref.load %scalars[%c1, %c0] : memref<2x3xi32>
  // CHECK-NEXT: {{^4$}}
  vector.print %x : i32

  %whole = memref.alloca() : memref<vector<2x3xi32>>
  memref.store %v, %whole[] : memref<vector<2x3xi32>>
  %rows = vector.type_cast %whole : memref<vector<2x3xi32>> to memref<2xvector<3xi32>>
  %pad = arith.constant dense<-1> : vector<3xi32>
  %rest = vector.transfer_read %rows[%c1], %pad : memref<2xvector<3xi32>>, vector<2x3xi32>
  // CHECK-NEXT: ( ( 4, 5, 6 ), ( -1, -1, -1 ) )
  vector.print %rest : vector<2x3xi32>
  return
}

func.func @main() {
  call @strided() : () -> ()
  call @packed() : () -> ()
  call @vectors() : () -> ()
  return
}
