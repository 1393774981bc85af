// An infinite scale is not multiplied out, which would give NaN.
// RUN: polyhex run %s --fast-math | FileCheck %s
// CHECK: -inf

func.func @f(%arg0: tensor<8xi1>) -> tensor<8xf32> {
  %0 = tensor.empty() : tensor<8xf32>
  %cst = arith.constant -2.000000e+00 : f32
  %cst_0 = arith.constant 3.000000e+00 : f32
  %cst_1 = arith.constant 0xFF800000 : f32
  %1 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%arg0 : tensor<8xi1>) outs(%0 : tensor<8xf32>) {
  ^bb0(%in: i1, %out: f32):
    %3 = arith.uitofp %in : i1 to f32
    %4 = arith.mulf %3, %cst : f32
    %5 = arith.addf %4, %cst_0 : f32
    linalg.yield %5 : f32
  } -> tensor<8xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%1 : tensor<8xf32>) outs(%0 : tensor<8xf32>) {
  ^bb0(%in: f32, %out: f32):
    %3 = arith.mulf %in, %cst_1 : f32
    linalg.yield %3 : f32
  } -> tensor<8xf32>
  return %2 : tensor<8xf32>
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<[true, false, true, true, true, true, true, true]> : tensor<8xi1>
  %0 = call @f(%cst) : (tensor<8xi1>) -> tensor<8xf32>
  %extracted = tensor.extract %0[%c0] : tensor<8xf32>
  vector.print %extracted : f32
  return
}
