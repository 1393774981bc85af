func.func private @pass_SHAPE_LANE(%v: vector<SHAPExLANE>) -> vector<SHAPExLANE>
    attributes {no_inline, passthrough = ["noinline"]} {
  return %v : vector<SHAPExLANE>
}

func.func @odd_SHAPE_LANE(%words: memref<4x100xi64>) {
  %c0 = arith.constant 0 : index
  %wide = vector.load %words[%c0, %c0] : memref<4x100xi64>, vector<SHAPExi64>
  %short = arith.trunci %wide : vector<SHAPExi64> to vector<SHAPExBITS>
  %given = vector.bitcast %short : vector<SHAPExBITS> to vector<SHAPExLANE>
  %back = call @pass_SHAPE_LANE(%given) : (vector<SHAPExLANE>) -> vector<SHAPExLANE>
  %plain = vector.bitcast %back : vector<SHAPExLANE> to vector<SHAPExBITS>
  %result = arith.extui %plain : vector<SHAPExBITS> to vector<SHAPExi64>
  vector.store %result, %words[%c0, %c0] : memref<4x100xi64>, vector<SHAPExi64>
  return
}
