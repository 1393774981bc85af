func.func @masks_LANES(%bytes: memref<2x128xi8>, %packed: memref<32xi8> {llvm.align = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = vector.load %bytes[%c0, %c0] : memref<2x128xi8>, vector<LANESxi8>
  %y = vector.load %bytes[%c1, %c0] : memref<2x128xi8>, vector<LANESxi8>

  %input = memref.view %packed[%c0][] : memref<32xi8> to memref<i256>
  %all = memref.load %input[] : memref<i256>
  %given = arith.trunci %all : i256 to iLANES
  %mask = llvm.bitcast %given : iLANES to vector<LANESxi1>
  %chosen = arith.select %mask, %x, %y : vector<LANESxi1>, vector<LANESxi8>
  vector.store %chosen, %bytes[%c0, %c0] : memref<2x128xi8>, vector<LANESxi8>

  %less = arith.cmpi slt, %x, %y : vector<LANESxi8>
  %found = llvm.bitcast %less : vector<LANESxi1> to iLANES
  %wide = arith.extui %found : iLANES to i256
  memref.store %wide, %input[] : memref<i256>
  return
}
