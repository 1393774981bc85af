// linalg.softmax takes memrefs as well as tensors.
// RUN: %prints host hexagon-v66
// PRINTS: 0.25

func.func @main() {
  %a = memref.alloc() : memref<2x4xf32>
  %b = memref.alloc() : memref<2x4xf32>
  %one = arith.constant 1.0 : f32
  linalg.fill ins(%one : f32) outs(%a : memref<2x4xf32>)
  linalg.softmax dimension(1) ins(%a : memref<2x4xf32>) outs(%b : memref<2x4xf32>)
  %x = affine.load %b[1, 1] : memref<2x4xf32>
  vector.print %x : f32
  return
}
