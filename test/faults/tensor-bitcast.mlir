// A tensor is cast to another type of the same bits, after a concat with empty pieces.
// RUN: %prints host hexagon-v66
// PRINTS: ( ( 1, 2 ), ( 3, 4 ) )
// PRINTS: 1.4013e-45

func.func @main() {
  %t = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %z = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %e = tensor.empty() : tensor<0x2xi32>
  %c = tensor.concat dim(0) %e, %t, %e : (tensor<0x2xi32>, tensor<2x2xi32>, tensor<0x2xi32>) -> tensor<2x2xi32>
  %v = vector.transfer_read %c[%c0, %c0], %z : tensor<2x2xi32>, vector<2x2xi32>
  vector.print %v : vector<2x2xi32>
  %s = tensor.splat %z : tensor<2x2xi32>
  %f = tensor.bitcast %c : tensor<2x2xi32> to tensor<2x2xf32>
  %g = tensor.extract %f[%c0, %c0] : tensor<2x2xf32>
  vector.print %g : f32
  return
}
