// A padded piece is inserted into every second element of a filled tensor.
// RUN: %prints host hexagon-v66
// PRINTS: ( 0, 0, 1, 0, 2, 0, 0, 0 )

func.func @layer(%b: tensor<2xi32>) -> tensor<8xi32> {
  %zero = arith.constant 0 : i32
  %space = tensor.empty() : tensor<8xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%space : tensor<8xi32>) -> tensor<8xi32>
  %padded = tensor.pad %b low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : i32
  } : tensor<2xi32> to tensor<4xi32>
  %r = tensor.insert_slice %padded into %zeros[0] [4] [2] : tensor<4xi32> into tensor<8xi32>
  return %r : tensor<8xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %v0 = arith.constant dense<[1, 2]> : tensor<2xi32>
  %r1 = call @layer(%v0) : (tensor<2xi32>) -> (tensor<8xi32>)
  %v2 = arith.constant -1 : i32
  %r1v = vector.transfer_read %r1[%c0], %v2 : tensor<8xi32>, vector<8xi32>
  vector.print %r1v : vector<8xi32>
  return
}
