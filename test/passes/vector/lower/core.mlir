// RUN: polyhex-opt %s --lower-vectors=target=x86-64-v3 --split-input-file --verify-diagnostics | FileCheck %s

// A chain of movements is one shuffle.
// CHECK-LABEL: @column
//       CHECK:   %[[FIRST:.*]] = vector.load
//       CHECK:   %[[SECOND:.*]] = vector.load
//  CHECK-NEXT:   %[[COLUMN:.*]] = vector.shuffle %[[FIRST]], %[[SECOND]] [3, 7]
//  CHECK-NEXT:   return %[[COLUMN]]
func.func @column(%m: memref<8x8xf32>, %i: index, %pad: f32) -> vector<2xf32> {
  %a = vector.transfer_read %m[%i, %i], %pad {in_bounds = [true, true]} : memref<8x8xf32>, vector<2x4xf32>
  %b = vector.transpose %a, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  %c = vector.extract %b[3] : vector<2xf32> from vector<4x2xf32>
  return %c : vector<2xf32>
}

// A matrix product stays in rows, also round its loop.
// CHECK-LABEL: @product
//       CHECK:   scf.for {{.*}} -> (vector<8xf32>, vector<8xf32>)
//   CHECK-NOT:     {{vector.shuffle|vector.reduction}}
// CHECK-COUNT-4:   arith.addf {{.*}} : vector<8xf32>
//  CHECK-NEXT:     scf.yield
func.func @product(%a: vector<2x2xf32>, %b: vector<2x8xf32>, %c: vector<2x8xf32>, %n: index) -> vector<2x8xf32> {
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%sum = %c) -> vector<2x8xf32> {
    %next = vector.contract {iterator_types = ["parallel", "parallel", "reduction"],
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]}
      %a, %b, %sum : vector<2x2xf32>, vector<2x8xf32> into vector<2x8xf32>
    scf.yield %next : vector<2x8xf32>
  }
  return %r : vector<2x8xf32>
}

// -----

func.func @other_element(%m: memref<16xi8>, %i: index, %pad: i8) -> vector<4xf32> {
  // expected-error @+1 {{'vector.transfer_read' op moves a vector<4xf32>, which is not made of i8}}
  %v = vector.transfer_read %m[%i], %pad : memref<16xi8>, vector<4xf32>
  return %v : vector<4xf32>
}

// -----

func.func @padded_view(%m: memref<2x3xf32>) -> memref<vector<2x3xf32>> {
  // expected-error @+1 {{'vector.type_cast' op needs a vector<2x3xf32> to lie in memory as its scalars do}}
  %view = vector.type_cast %m : memref<2x3xf32> to memref<vector<2x3xf32>>
  return %view : memref<vector<2x3xf32>>
}

// -----

func.func @bits_of_floats(%v: vector<2x2xf32>, %start: f32) -> f32 {
  // expected-error @+1 {{'vector.multi_reduction' op has a kind that is not for f32}}
  %r = vector.multi_reduction <xor>, %v, %start [0, 1] : vector<2x2xf32> to f32
  return %r : f32
}
