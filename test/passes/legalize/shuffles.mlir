// RUN: polyhex-opt %s --legalize-shuffles=target=x86-64-v3 | FileCheck %s

// CHECK-LABEL: @constants
//  CHECK-NEXT:   arith.constant dense<[22, 11, {{[0-9]+}}]>
//  CHECK-NEXT:   return
func.func @constants() -> vector<3xi32> {
  %a = arith.constant dense<[11, 12]> : vector<2xi32>
  %b = arith.constant dense<[21, 22, 23]> : vector<3xi32>
  %r = vector.shuffle %a, %b [3, 0, -1] : vector<2xi32>, vector<3xi32>
  return %r : vector<3xi32>
}

// CHECK-LABEL: @all_poison
//  CHECK-NEXT:   ub.poison
//  CHECK-NEXT:   return
func.func @all_poison(%a: vector<4xi32>) -> vector<2xi32> {
  %poison = ub.poison : vector<4xi32>
  %r = vector.shuffle %a, %poison [-1, 5] : vector<4xi32>, vector<4xi32>
  return %r : vector<2xi32>
}

// CHECK-LABEL: @chain_to_identity
//  CHECK-NEXT:   return %arg0, %arg1
func.func @chain_to_identity(%a: vector<4xi32>, %b: vector<4xi32>) -> (vector<4xi32>, vector<4xi32>) {
  %both = vector.interleave %a, %b : vector<4xi32> -> vector<8xi32>
  %even, %odd = vector.deinterleave %both : vector<8xi32> -> vector<4xi32>
  return %even, %odd : vector<4xi32>, vector<4xi32>
}

// CHECK-LABEL: @splat
//  CHECK-NEXT:   vector.extract %arg1[1]
//  CHECK-NEXT:   vector.broadcast
func.func @splat(%a: vector<4xi32>, %b: vector<4xi32>) -> vector<3xi32> {
  %r = vector.shuffle %a, %b [5, -1, 5] : vector<4xi32>, vector<4xi32>
  return %r : vector<3xi32>
}

// CHECK-LABEL: @repeated_operand
//  CHECK-NEXT:   vector.shuffle %arg0, %arg0 [3, 0, 1]
func.func @repeated_operand(%a: vector<4xi32>) -> vector<3xi32> {
  %r = vector.shuffle %a, %a [7, 0, 5] : vector<4xi32>, vector<4xi32>
  return %r : vector<3xi32>
}

// CHECK-LABEL: @unequal_lengths
//  CHECK-NEXT:   %[[PADDED:.*]] = vector.shuffle %arg0, %arg0 [0, 1, -1, -1]
//  CHECK-NEXT:   vector.shuffle %[[PADDED]], %arg1 [1, 7, 4]
func.func @unequal_lengths(%a: vector<2xi32>, %b: vector<4xi32>) -> vector<3xi32> {
  %r = vector.shuffle %a, %b [1, 5, 2] : vector<2xi32>, vector<4xi32>
  return %r : vector<3xi32>
}

// CHECK-LABEL: @rows
//   CHECK-DAG:   vector.extract %arg0[1]
//   CHECK-DAG:   vector.extract %arg1[1]
//   CHECK-NOT:   vector.shuffle
func.func @rows(%a: vector<2x2xi32>, %b: vector<2x2xi32>) -> vector<2x2xi32> {
  %r = vector.shuffle %a, %b [1, 3] : vector<2x2xi32>, vector<2x2xi32>
  return %r : vector<2x2xi32>
}
