// Only the first lanes of each word are used, so LLVM loads less than a byte.
func.func @part_of_a_byte(%words: memref<2xi32> {llvm.noalias}, %out: memref<4xi8> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = vector.load %words[%c0] : memref<2xi32>, vector<1xi32>
  %short = arith.trunci %first : vector<1xi32> to vector<1xi2>
  %lane = vector.extract %short[0] : i2 from vector<1xi2>
  %pair = vector.broadcast %lane : i2 to vector<1xi2>
  %byte = arith.extui %pair : vector<1xi2> to vector<1xi8>
  vector.store %byte, %out[%c0] : memref<4xi8>, vector<1xi8>

  %second = vector.load %words[%c1] : memref<2xi32>, vector<1xi32>
  %bits = vector.bitcast %second : vector<1xi32> to vector<32xi1>
  %three = vector.shuffle %bits, %bits [2, 0, 1] : vector<32xi1>, vector<32xi1>
  %bytes = arith.extui %three : vector<3xi1> to vector<3xi8>
  vector.store %bytes, %out[%c1] : memref<4xi8>, vector<3xi8>

  return
}
