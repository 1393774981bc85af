// RUN: polyhex check %s --size 0 --rounds 2

// The load is valid only because the loop does not run.
func.func @far_load(%arg0: tensor<?xf32>, %arg1: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<?xf32>
  %0 = tensor.empty(%dim) : tensor<?xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (100000000)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%arg0, %arg1 : tensor<?xf32>, tensor<?xf32>) outs(%0 : tensor<?xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %3 = arith.mulf %in_0, %in_0 : f32
    %4 = arith.subf %in, %3 : f32
    linalg.yield %4 : f32
  } -> tensor<?xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%1 : tensor<?xf32>) outs(%0 : tensor<?xf32>) {
  ^bb0(%in: f32, %out: f32):
    %3 = arith.mulf %in, %in : f32
    linalg.yield %3 : f32
  } -> tensor<?xf32>
  return %2 : tensor<?xf32>
}

// The divisor is zero just when the loop does not run.
func.func @by_length(%arg0: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<?xi32>
  %0 = arith.index_cast %dim : index to i32
  %1 = tensor.empty(%dim) : tensor<?xi32>
  %c1000_i32 = arith.constant 1000 : i32
  %2 = linalg.fill ins(%0 : i32) outs(%1 : tensor<?xi32>) -> tensor<?xi32>
  %inserted_slice = tensor.insert_slice %2 into %1[0] [%dim] [1] : tensor<?xi32> into tensor<?xi32>
  %3 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%arg0, %inserted_slice : tensor<?xi32>, tensor<?xi32>) outs(%1 : tensor<?xi32>) {
  ^bb0(%in: i32, %in_0: i32, %out: i32):
    %5 = arith.divsi %c1000_i32, %in_0 : i32
    %6 = arith.addi %5, %in : i32
    linalg.yield %6 : i32
  } -> tensor<?xi32>
  %4 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%3 : tensor<?xi32>) outs(%1 : tensor<?xi32>) {
  ^bb0(%in: i32, %out: i32):
    %5 = arith.addi %in, %in : i32
    linalg.yield %5 : i32
  } -> tensor<?xi32>
  return %4 : tensor<?xi32>
}

// The result is the same everywhere, but depends on a load.
func.func @from_iota(%arg0: tensor<i32>) -> tensor<4xindex> {
  %0 = tensor.empty() : tensor<16xindex>
  %1 = tensor.empty() : tensor<4xindex>
  %2 = tensor.empty() : tensor<i32>
  %c7_i32 = arith.constant 7 : i32
  %3 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%0 : tensor<16xindex>) {
  ^bb0(%out: index):
    %6 = linalg.index 0 : index
    linalg.yield %6 : index
  } -> tensor<16xindex>
  %extracted_slice = tensor.extract_slice %3[3] [8] [1] : tensor<16xindex> to tensor<8xindex>
  %4 = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []} ins(%arg0 : tensor<i32>) outs(%2 : tensor<i32>) {
  ^bb0(%in: i32, %out: i32):
    %6 = arith.andi %in, %c7_i32 : i32
    linalg.yield %6 : i32
  } -> tensor<i32>
  %5 = linalg.generic {indexing_maps = [affine_map<(d0) -> ()>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%4 : tensor<i32>) outs(%1 : tensor<4xindex>) {
  ^bb0(%in: i32, %out: index):
    %6 = arith.index_cast %in : i32 to index
    %extracted = tensor.extract %extracted_slice[%6] : tensor<8xindex>
    linalg.yield %extracted : index
  } -> tensor<4xindex>
  return %5 : tensor<4xindex>
}
