// A checked allocation may trap. The caller must keep r27:26 all the same.
// RANGE: %p0 0 0
// RANGE: %p1 0 3
func.func @predicated_trap(%m0: memref<1xi32> {llvm.align = 128 : i64}, %m1: memref<2x4xi32> {llvm.align = 128 : i64}, %m2: memref<2x4xi32> {llvm.align = 128 : i64}, %m3: memref<3x4xi8> {llvm.align = 128 : i64}, %m4: memref<3x4xi32> {llvm.align = 128 : i64}, %p0: i32, %p1: i32) {
  %c3 = arith.constant 0 : i32
  %c13 = arith.constant 3 : i32
  %c19 = arith.constant 0 : index
  %c27 = arith.constant 3 : index
  %c28 = arith.constant 4 : index
  %v1 = arith.index_cast %p0 : i32 to index
  %v2 = arith.index_cast %p1 : i32 to index
  %v4 = tensor.empty() : tensor<3x3x1xi32>
  %v5 = linalg.fill ins(%c3 : i32) outs(%v4 : tensor<3x3x1xi32>) -> tensor<3x3x1xi32>
  %v6 = arith.constant dense<1> : tensor<i32>
  %v7 = memref.alloca() : memref<3x3x1xi32>
  bufferization.materialize_in_destination %v5 in writable %v7 : (tensor<3x3x1xi32>, memref<3x3x1xi32>) -> ()
  %v8 = memref.alloca() : memref<i32>
  bufferization.materialize_in_destination %v6 in writable %v8 : (tensor<i32>, memref<i32>) -> ()
  linalg.reduce ins(%v7 : memref<3x3x1xi32>) outs(%v8 : memref<i32>) dimensions = [0, 1, 2](%v10: i32, %v11: i32) {
    %v12 = arith.index_cast %v2 : index to i32
    %v14 = arith.muli %v12, %c13 : i32
    %v15 = arith.subi %v10, %v14 : i32
    %v16 = arith.muli %v15, %c13 : i32
    %v17 = arith.subi %v11, %v16 : i32
    linalg.yield %v17 : i32
  }
  %v9 = bufferization.to_tensor %v8 restrict : memref<i32> to tensor<i32>
  %v18 = tensor.extract %v9[] : tensor<i32>
  memref.store %v18, %m0[%c19] : memref<1xi32>
  %v20 = bufferization.to_tensor %m1 restrict : memref<2x4xi32> to tensor<2x4xi32>
  %v21 = tensor.empty() : tensor<2x4xi32>
  %v22 = memref.alloca() : memref<2x4xi32>
  bufferization.materialize_in_destination %v20 in writable %v22 : (tensor<2x4xi32>, memref<2x4xi32>) -> ()
  %v23 = memref.alloca() : memref<2x4xi32>
  bufferization.materialize_in_destination %v21 in writable %v23 : (tensor<2x4xi32>, memref<2x4xi32>) -> ()
  linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%v22 : memref<2x4xi32>) outs(%v23 : memref<2x4xi32>) 
  %v24 = bufferization.to_tensor %v23 restrict : memref<2x4xi32> to tensor<2x4xi32>
  bufferization.materialize_in_destination %v24 in restrict writable %m2 : (tensor<2x4xi32>, memref<2x4xi32>) -> ()
  %v25 = bufferization.to_tensor %m3 restrict : memref<3x4xi8> to tensor<3x4xi8>
  %v26 = tensor.cast %v25 : tensor<3x4xi8> to tensor<?x?xi8>
  %v29 = tensor.empty(%c27, %c28) : tensor<?x?xi32>
  %v30 = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%v26 : tensor<?x?xi8>) outs(%v29 : tensor<?x?xi32>)  -> (tensor<?x?xi32>)
  %v31 = tensor.cast %v30 : tensor<?x?xi32> to tensor<3x4xi32>
  %v32 = bufferization.to_buffer %v31 read_only : tensor<3x4xi32> to memref<3x4xi32>
  memref.copy %v32, %m4 : memref<3x4xi32> to memref<3x4xi32>
  return
}

