// RUN: polyhex check %s
// RUN: polyhex check %s --fast-math --function running_maximum
// RUN: polyhex check %s --fast-math --function skips_nan --rounds 1 --arg 3=0 --arg 4=-1
// RUN: polyhex check %s --fast-math --function steep_filter --rounds 1 --arg 1=0 --arg 2=1000 --arg 3=0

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

// A NaN loses the comparison, and is forgotten.
func.func @skips_nan(%a: memref<200xf32> {llvm.noalias}, %b: memref<200xf32> {llvm.noalias}, %o: memref<200xf32> {llvm.noalias}, %x0: f32, %k: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 200 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %x0) -> f32 {
    %t = memref.load %a[%i] : memref<200xf32>
    %u = memref.load %b[%i] : memref<200xf32>
    %c5 = arith.constant 5 : index
    %is = arith.cmpi eq, %i, %c5 : index
    %nan = arith.constant 0x7FC00000 : f32
    %v = arith.select %is, %nan, %t : f32
    %m = arith.addf %x, %k : f32
    %c = arith.cmpf ogt, %v, %m : f32
    %y = arith.select %c, %v, %m : f32
    memref.store %y, %o[%i] : memref<200xf32>
    scf.yield %y : f32
  }
  return
}

// The powers of the factor overflow, though every result is zero.
func.func @steep_filter(%o: memref<200xf32> {llvm.noalias}, %x0: f32, %k: f32, %t: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 200 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %x0) -> f32 {
    %m = arith.mulf %x, %k : f32
    %y = arith.addf %m, %t : f32
    memref.store %y, %o[%i] : memref<200xf32>
    scf.yield %y : f32
  }
  return
}
