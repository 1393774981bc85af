// The amount is one or zero.
func.func @wide_shift_by_bit(%in: memref<3xi64> {llvm.noalias}, %out: memref<2xi64> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %half = arith.constant 64 : i128
  %a = memref.load %in[%c0] : memref<3xi64>
  %b = memref.load %in[%c1] : memref<3xi64>
  %c = memref.load %in[%c2] : memref<3xi64>
  %wide_a = arith.extui %a : i64 to i128
  %wide_b = arith.extui %b : i64 to i128
  %product = arith.muli %wide_a, %wide_b : i128
  %less = arith.cmpi slt, %c, %a : i64
  %amount = arith.extui %less : i1 to i128
  %shifted = arith.shli %product, %amount : i128
  %square = arith.muli %shifted, %shifted : i128
  %top = arith.shrui %square, %half : i128
  %high = arith.trunci %top : i128 to i64
  memref.store %high, %out[%c0] : memref<2xi64>
  return
}
