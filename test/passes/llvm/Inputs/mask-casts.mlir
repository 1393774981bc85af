func.func @from_LANES_bits(%words: memref<1xi64>, %lanes: memref<LANESxi8>) {
  %c0 = arith.constant 0 : index
  %word = memref.load %words[%c0] : memref<1xi64>
  %wide = arith.extui %word : i64 to i256
  %root = arith.trunci %wide : i256 to iLANES
  %square = arith.muli %root, %root : iLANES
  %bits = vector.broadcast %square : iLANES to vector<1xiLANES>
  %mask = vector.bitcast %bits : vector<1xiLANES> to vector<LANESxi1>
  %bytes = arith.extui %mask : vector<LANESxi1> to vector<LANESxi8>
  vector.store %bytes, %lanes[%c0] : memref<LANESxi8>, vector<LANESxi8>
  return
}
