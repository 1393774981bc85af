// The body of a linalg.map reads the element of its outs, which is still needed afterwards.
// RUN: %prints host hexagon-v66
// PRINTS: ( 51, 53, 55, 57, 59, 61 )
// PRINTS: ( 50, 51, 52, 53, 54, 55 )

func.func @accumulate(%a: tensor<6xi32>, %b: tensor<6xi32>) -> (tensor<6xi32>, tensor<6xi32>) {
  %sum = linalg.map ins(%a : tensor<6xi32>) outs(%b : tensor<6xi32>) (%x: i32, %old: i32) {
    %s = arith.addi %x, %old : i32
    linalg.yield %s : i32
  }
  return %sum, %b : tensor<6xi32>, tensor<6xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %v0 = arith.constant dense<[1, 2, 3, 4, 5, 6]> : tensor<6xi32>
  %v1 = arith.constant dense<[50, 51, 52, 53, 54, 55]> : tensor<6xi32>
  %r2, %r3 = call @accumulate(%v0, %v1) : (tensor<6xi32>, tensor<6xi32>) -> (tensor<6xi32>, tensor<6xi32>)
  %v4 = arith.constant -1 : i32
  %r2v = vector.transfer_read %r2[%c0], %v4 : tensor<6xi32>, vector<6xi32>
  vector.print %r2v : vector<6xi32>
  %v5 = arith.constant -1 : i32
  %r3v = vector.transfer_read %r3[%c0], %v5 : tensor<6xi32>, vector<6xi32>
  vector.print %r3v : vector<6xi32>
  return
}
