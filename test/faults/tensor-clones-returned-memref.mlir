// A tensor elsewhere in the module does not make a returned memref a copy.
// RUN: %prints host hexagon-v66
// PRINTS: 2

func.func @unrelated(%t: tensor<4xi32>) -> tensor<4xi32> { return %t : tensor<4xi32> }
func.func private @same(%m: memref<4xi32>) -> memref<4xi32> { return %m : memref<4xi32> }
func.func @main() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %a = memref.alloca() : memref<4xi32>
  memref.store %one, %a[%c0] : memref<4xi32>
  %b = call @same(%a) : (memref<4xi32>) -> memref<4xi32>
  memref.store %two, %b[%c0] : memref<4xi32>
  %x = memref.load %a[%c0] : memref<4xi32>
  vector.print %x : i32
  return
}
