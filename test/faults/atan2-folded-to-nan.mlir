// atan2(0, 0) is 0, also when its operands are constants.
// RUN: %prints host hexagon-v66
// PRINTS: 0
// PRINTS: 0

func.func private @angle(%y: f32, %x: f32) -> f32 {
  %r = math.atan2 %y, %x : f32
  return %r : f32
}
func.func @main() {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 2 {
    %r = func.call @angle(%zero, %zero) : (f32, f32) -> f32
    vector.print %r : f32
  }
  return
}
