// A float that is handed to the next iteration keeps the sign of its zero.
func.func @delay_of_negative_zero(%line: memref<100xf32>) {
  %one = arith.constant 1.0 : f32
  %zero = arith.constant -0.0 : f32
  %last = affine.for %i = 0 to 100 iter_args(%old = %one) -> f32 {
    %given = affine.load %line[%i] : memref<100xf32>
    %new = arith.minimumf %given, %zero : f32
    affine.store %old, %line[%i] : memref<100xf32>
    affine.yield %new : f32
  }
  return
}
