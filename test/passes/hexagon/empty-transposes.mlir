// These loops do not run, though the difference of their bounds wraps to a large number.
// RUN: polyhex check %s --rounds 1 --function transpose --arg 2=-2147483648 --target hexagon-v66
// RUN: polyhex check %s --rounds 1 --function sweep --arg 1=-2147483648 --target hexagon-v66

func.func @transpose(%a: memref<128x128xi8> {llvm.noalias}, %b: memref<128x128xi8> {llvm.noalias}, %m: i32) {
  %n = arith.index_cast %m : i32 to index
  affine.for %i = 1 to %n {
    affine.for %j = 0 to 128 {
      %x = affine.load %a[%j, %i] : memref<128x128xi8>
      affine.store %x, %b[%i, %j] : memref<128x128xi8>
    }
  }
  return
}

func.func @sweep(%a: memref<128x128xi8> {llvm.noalias}, %m: i32) {
  %n = arith.index_cast %m : i32 to index
  affine.for %i = 1 to %n {
    affine.for %j = 1 to 128 {
      %x = affine.load %a[%i, %j - 1] : memref<128x128xi8>
      %y = affine.load %a[%i, %j] : memref<128x128xi8>
      %s = arith.addi %x, %y : i8
      affine.store %s, %a[%i, %j] : memref<128x128xi8>
    }
  }
  return
}
