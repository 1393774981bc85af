func.func private @swap_SHAPE(%first: vector<SHAPExi1>, %a: i64, %b: i64, %c: i64, %last: vector<SHAPExi1>)
    -> (vector<SHAPExi1>, i64, vector<SHAPExi1>) attributes {no_inline} {
  %ab = arith.addi %a, %b : i64
  %abc = arith.xori %ab, %c : i64
  return %last, %abc, %first : vector<SHAPExi1>, i64, vector<SHAPExi1>
}

func.func @masks_SHAPE(%bytes: memref<4x256xi8>, %a: i64, %b: i64, %c: i64) -> i64 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %x = vector.load %bytes[%c0, %c0] : memref<4x256xi8>, vector<SHAPExi8>
  %y = vector.load %bytes[%c2, %c0] : memref<4x256xi8>, vector<SHAPExi8>
  %below = arith.cmpi ult, %x, %y : vector<SHAPExi8>
  %less = arith.cmpi slt, %x, %y : vector<SHAPExi8>
  %once:3 = call @swap_SHAPE(%below, %a, %b, %c, %less)
    : (vector<SHAPExi1>, i64, i64, i64, vector<SHAPExi1>) -> (vector<SHAPExi1>, i64, vector<SHAPExi1>)
  %swap = func.constant @swap_SHAPE
    : (vector<SHAPExi1>, i64, i64, i64, vector<SHAPExi1>) -> (vector<SHAPExi1>, i64, vector<SHAPExi1>)
  %twice:3 = call_indirect %swap(%once#0, %c, %once#1, %a, %once#2)
    : (vector<SHAPExi1>, i64, i64, i64, vector<SHAPExi1>) -> (vector<SHAPExi1>, i64, vector<SHAPExi1>)
  %p = arith.select %twice#0, %x, %y : vector<SHAPExi1>, vector<SHAPExi8>
  %q = arith.select %twice#2, %x, %y : vector<SHAPExi1>, vector<SHAPExi8>
  vector.store %p, %bytes[%c0, %c0] : memref<4x256xi8>, vector<SHAPExi8>
  vector.store %q, %bytes[%c2, %c0] : memref<4x256xi8>, vector<SHAPExi8>
  return %twice#1 : i64
}
