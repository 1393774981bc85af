// A read under vector.mask follows a whole write to the same tensor; lanes that are off are padding.
// RUN: %prints host hexagon-v66
// PRINTS: ( 50, 51, -9, -9, -9, -9 )

func.func @some(%t: tensor<6xi32>, %v: vector<6xi32>, %n: index) -> vector<6xi32> {
  %c0 = arith.constant 0 : index
  %pad = arith.constant -9 : i32
  %m = vector.create_mask %n : vector<6xi1>
  %u = vector.transfer_write %v, %t[%c0] {in_bounds = [true]} : vector<6xi32>, tensor<6xi32>
  %r = vector.mask %m { vector.transfer_read %u[%c0], %pad {in_bounds = [true]} : tensor<6xi32>, vector<6xi32> } : vector<6xi1> -> vector<6xi32>
  return %r : vector<6xi32>
}

func.func @main() {
  %v0 = arith.constant dense<[1, 2, 3, 4, 5, 6]> : tensor<6xi32>
  %v1 = arith.constant dense<[50, 51, 52, 53, 54, 55]> : vector<6xi32>
  %v2 = arith.constant 2 : index
  %r3 = call @some(%v0, %v1, %v2) : (tensor<6xi32>, vector<6xi32>, index) -> (vector<6xi32>)
  vector.print %r3 : vector<6xi32>
  return
}
