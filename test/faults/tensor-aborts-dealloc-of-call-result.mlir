// A tensor elsewhere in the module does not change who frees a returned memref.
// RUN: %prints host hexagon-v66
// PRINTS: 1

func.func @unrelated(%t: tensor<4xi32>) -> tensor<4xi32> { return %t : tensor<4xi32> }
func.func private @make() -> memref<4xi32> {
  %m = memref.alloc() : memref<4xi32>
  return %m : memref<4xi32>
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %a = call @make() : () -> memref<4xi32>
  memref.store %one, %a[%c0] : memref<4xi32>
  %x = memref.load %a[%c0] : memref<4xi32>
  vector.print %x : i32
  memref.dealloc %a : memref<4xi32>
  return
}
