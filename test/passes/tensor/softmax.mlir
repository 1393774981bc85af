// RUN: polyhex run %s | FileCheck %s
// RUN: polyhex check %s --function softmax --rounds 2

func.func @softmax(%in: tensor<2x4xf32>, %out: memref<2x4xf32>) {
  %empty = tensor.empty() : tensor<2x4xf32>
  %shares = linalg.softmax dimension(1) ins(%in : tensor<2x4xf32>) outs(%empty : tensor<2x4xf32>) -> tensor<2x4xf32>
  bufferization.materialize_in_destination %shares in writable %out : (tensor<2x4xf32>, memref<2x4xf32>) -> ()
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %in = arith.constant dense<[[-500.0, -500.0, -500.0, -500.0], [900.0, 0.0, 900.0, 0.0]]> : tensor<2x4xf32>
  %out = memref.alloca() : memref<2x4xf32>
  call @softmax(%in, %out) : (tensor<2x4xf32>, memref<2x4xf32>) -> ()
  %even = vector.load %out[%c0, %c0] : memref<2x4xf32>, vector<4xf32>
  %peaked = vector.load %out[%c1, %c0] : memref<2x4xf32>, vector<4xf32>
  // CHECK: ( 0.25, 0.25, 0.25, 0.25 )
  // CHECK-NEXT: ( 0.5, 0, 0.5, 0 )
  vector.print %even : vector<4xf32>
  vector.print %peaked : vector<4xf32>
  return
}
