func.func private @keep_SHAPE(%cell: memref<vector<SHAPExi1>>, %mask: vector<SHAPExi1>) attributes {no_inline} {
  memref.store %mask, %cell[] : memref<vector<SHAPExi1>>
  return
}

func.func @rows_SHAPE(%bytes: memref<6x64xi8>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %x = vector.load %bytes[%c0, %c0] : memref<6x64xi8>, vector<SHAPExi8>
  %y = vector.load %bytes[%c3, %c0] : memref<6x64xi8>, vector<SHAPExi8>
  %below = arith.cmpi ult, %x, %y : vector<SHAPExi8>
  %cell = memref.alloca() : memref<vector<SHAPExi1>>
  call @keep_SHAPE(%cell, %below) : (memref<vector<SHAPExi1>>, vector<SHAPExi1>) -> ()
  %kept = memref.load %cell[] : memref<vector<SHAPExi1>>
  %least = arith.select %kept, %x, %y : vector<SHAPExi1>, vector<SHAPExi8>
  vector.store %least, %bytes[%c0, %c0] : memref<6x64xi8>, vector<SHAPExi8>
  return
}
