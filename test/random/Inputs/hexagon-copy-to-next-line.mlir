// A temporary is copied to its neighbour in the workspace, one line further.
// RANGE: %p0 0 0
// RANGE: %p1 0 3
func.func @copy_to_next_line(%m0: memref<3xi8>, %m1: memref<3xi8>, %m2: memref<3xi8>, %m3: memref<3xi8>, %p0: i32, %p1: i32) {
  %c5 = arith.constant 0 : i8
  %c6 = arith.constant 0 : index
  %c15 = arith.constant 3 : index
  %c17 = arith.constant 1 : index
  %v1 = arith.index_cast %p0 : i32 to index
  %v2 = arith.index_cast %p1 : i32 to index
  %v3 = arith.constant dense<53> : tensor<3xi8>
  %v4 = tensor.cast %v3 : tensor<3xi8> to tensor<?xi8>
  %v7 = tensor.insert %c5 into %v4[%c6] : tensor<?xi8>
  %v8 = tensor.extract_slice %v7[0] [3] [1] : tensor<?xi8> to tensor<3xi8>
  %v9 = tensor.cast %v4 : tensor<?xi8> to tensor<3xi8>
  %v16 = arith.minui %v2, %c15 : index
  %v12, %v13 = scf.for %i14 = %c6 to %v16 step %c17 iter_args(%v10 = %v8, %v11 = %v8) -> (tensor<3xi8>, tensor<3xi8>) {
    %v19, %v20 = func.call @copy_to_next_line_f18(%v1, %i14, %v10, %v11) : (index, index, tensor<3xi8>, tensor<3xi8>) -> (tensor<3xi8>, tensor<3xi8>)
    %v21 = tensor.cast %v7 : tensor<?xi8> to tensor<3xi8>
    %v22 = arith.minui %i14, %c15 : index
    %v23 = arith.cmpi ult, %i14, %v22 : index
    %v24 = arith.select %v23, %v11, %v21 : tensor<3xi8>
    scf.yield %v19, %v24 : tensor<3xi8>, tensor<3xi8>
  }
  %v25 = tensor.insert_slice %v12 into %v7[0] [3] [1] : tensor<3xi8> into tensor<?xi8>
  %v26 = bufferization.to_tensor %m0 restrict : memref<3xi8> to tensor<3xi8>
  %v27 = tensor.cast %v26 : tensor<3xi8> to tensor<?xi8>
  %v28 = scf.execute_region -> (tensor<?xi8>) {
    cf.br ^b32(%c6, %v25 : index, tensor<?xi8>)
    ^b32(%i31: index, %v29: tensor<?xi8>):
    %v36 = arith.cmpi ult, %i31, %v2 : index
    cf.cond_br %v36, ^b33, ^b35(%v29 : tensor<?xi8>)
    ^b33:
    %v37 = arith.addi %i31, %c17 : index
    %v38 = arith.index_cast %i31 : index to i32
    cf.switch %v38 : i32, [default: ^b32(%v37, %v25 : index, tensor<?xi8>), 1: ^b34, 7: ^b35(%v25 : tensor<?xi8>)]
    ^b34:
    scf.yield %v25 : tensor<?xi8>
    ^b35(%v30: tensor<?xi8>):
    %v39 = tensor.cast %v12 : tensor<3xi8> to tensor<?xi8>
    scf.yield %v39 : tensor<?xi8>
  }
  %v40 = arith.addi %v1, %c15 : index
  %v41 = bufferization.to_tensor %m1 restrict : memref<3xi8> to tensor<3xi8>
  %v42 = tensor.cast %v41 : tensor<3xi8> to tensor<?xi8>
  %v43 = tensor.insert_slice %v42 into %v28[0] [%v40] [1] : tensor<?xi8> into tensor<?xi8>
  %v44 = tensor.cast %v28 : tensor<?xi8> to tensor<3xi8>
  bufferization.materialize_in_destination %v44 in writable %m2 : (tensor<3xi8>, memref<3xi8>) -> ()
  %v45 = tensor.cast %v43 : tensor<?xi8> to tensor<3xi8>
  bufferization.materialize_in_destination %v45 in writable %m3 : (tensor<3xi8>, memref<3xi8>) -> ()
  return
}
func.func private @copy_to_next_line_f18(%zero: index, %varying: index, %v1: tensor<3xi8>, %v2: tensor<3xi8> {bufferization.writable = false}) -> (tensor<3xi8>, tensor<3xi8>) {
  %c3 = arith.constant 1 : index
  %c4 = arith.constant dense<[-13]> : vector<1xi8>
  %c5 = arith.constant 0 : index
  %c9 = arith.constant 1 : i8
  %c11 = arith.constant 0 : i8
  %c16 = arith.constant 3 : index
  %v6 = arith.addi %zero, %c5 : index
  %v7 = vector.create_mask %v6 : vector<1xi1>
  %v8 = vector.mask %v7 { vector.transfer_write %c4, %v1[%c3] : vector<1xi8>, tensor<3xi8> } : vector<1xi1> -> tensor<3xi8>
  %v10 = vector.transfer_read %v8[%c3], %c9 : tensor<3xi8>, vector<1xi8>
  %v12 = tensor.empty() : tensor<3xi8>
  %v13 = linalg.fill ins(%c11 : i8) outs(%v12 : tensor<3xi8>) -> tensor<3xi8>
  %v14 = vector.create_mask %c5 : vector<1xi1>
  %v15 = vector.transfer_write %v10, %v13[%c3], %v14 : vector<1xi8>, tensor<3xi8>
  %v17 = arith.addi %zero, %c16 : index
  %v18 = tensor.extract_slice %v15[2] [%v17] [0] : tensor<3xi8> to tensor<?xi8>
  %v19 = tensor.cast %v18 : tensor<?xi8> to tensor<3xi8>
  return %v15, %v19 : tensor<3xi8>, tensor<3xi8>
}
