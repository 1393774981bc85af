// RUN: polyhex check %s
// RUN: polyhex check %s --fast-math

// A NaN stays in all later results.
func.func @running_maximum(%a: memref<200xf32> {llvm.noalias}, %b: memref<200xf32> {llvm.noalias}, %o: memref<200xf32> {llvm.noalias}, %x0: f32, %k: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 200 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %x0) -> f32 {
    %t = memref.load %a[%i] : memref<200xf32>
    %u = memref.load %b[%i] : memref<200xf32>
    %m = arith.maximumf %x, %t : f32
    %p = arith.maximumf %x, %u : f32
    %y = arith.maximumf %m, %p : f32
    memref.store %y, %o[%i] : memref<200xf32>
    scf.yield %y : f32
  }
  return
}
