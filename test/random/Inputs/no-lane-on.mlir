// Too many lanes for a branch each, and none of them is on.
func.func @no_lane_on(%in: memref<256xi32>, %out: memref<192xi32>) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %none = vector.constant_mask [0] : vector<64xi1>
  %kept = vector.load %in[%c64] : memref<256xi32>, vector<64xi32>
  %any = memref.reinterpret_cast %in to offset: [0], sizes: [128], strides: [2] : memref<256xi32> to memref<128xi32, strided<[2]>>
  %open = memref.cast %any : memref<128xi32, strided<[2]>> to memref<?xi32, strided<[?], offset: ?>>
  %expanded = vector.expandload %open[%c0], %none, %kept : memref<?xi32, strided<[?], offset: ?>>, vector<64xi1>, vector<64xi32> into vector<64xi32>
  vector.store %expanded, %out[%c0] : memref<192xi32>, vector<64xi32>
  %gathered = vector.gather %in[%c0] [%kept], %none, %kept : memref<256xi32>, vector<64xi32>, vector<64xi1>, vector<64xi32> into vector<64xi32>
  vector.store %gathered, %out[%c64] : memref<192xi32>, vector<64xi32>
  %masked = vector.maskedload %open[%c0], %none, %kept : memref<?xi32, strided<[?], offset: ?>>, vector<64xi1>, vector<64xi32> into vector<64xi32>
  vector.store %masked, %out[%c128] : memref<192xi32>, vector<64xi32>
  vector.compressstore %open[%c0], %none, %kept : memref<?xi32, strided<[?], offset: ?>>, vector<64xi1>, vector<64xi32>
  return
}
