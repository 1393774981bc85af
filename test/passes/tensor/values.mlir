// Updates leave old values as they were, and each op computes what it says.

// RUN: polyhex run %s | FileCheck %s --match-full-lines
// RUN: polyhex run %s -O0 | FileCheck %s --match-full-lines
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s --match-full-lines

#each = affine_map<(i) -> (i)>

func.func private @print(%t: tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %past = arith.constant -1 : i32
  %v = vector.transfer_read %t[%c0], %past : tensor<?xi32>, vector<6xi32>
  vector.print %v : vector<6xi32>
  return
}

func.func private @numbers(%n: index) -> tensor<?xi32> {
  %t = tensor.generate %n {
  ^bb0(%i: index):
    %x = arith.index_cast %i : index to i32
    tensor.yield %x : i32
  } : tensor<?xi32>
  return %t : tensor<?xi32>
}

func.func private @generics(%n: index) {
  %t = call @numbers(%n) : (index) -> tensor<?xi32>
  %three = arith.constant dense<[7, 8, 9]> : tensor<3xi32>
  %spread = linalg.generic {indexing_maps = [#each, affine_map<(i) -> (2 * i)>], iterator_types = ["parallel"]}
      ins(%three : tensor<3xi32>) outs(%t : tensor<?xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<?xi32>
  // CHECK: ( 7, 1, 8, 3, 9, 5 )
  call @print(%spread) : (tensor<?xi32>) -> ()
  %sum = linalg.map ins(%spread : tensor<?xi32>) outs(%t : tensor<?xi32>) (%x: i32, %old: i32) {
    %s = arith.addi %x, %old : i32
    linalg.yield %s : i32
  }
  // CHECK-NEXT: ( 7, 2, 10, 6, 13, 10 )
  call @print(%sum) : (tensor<?xi32>) -> ()
  %reversed = linalg.generic {indexing_maps = [affine_map<(i) -> (5 - i)>, #each], iterator_types = ["parallel"]}
      ins(%t : tensor<?xi32>) outs(%t : tensor<?xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<?xi32>
  // CHECK-NEXT: ( 5, 4, 3, 2, 1, 0 )
  call @print(%reversed) : (tensor<?xi32>) -> ()
  %byte = arith.constant -56 : i8
  %bytes = tensor.splat %byte[%n] : tensor<?xi8>
  %wide = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%bytes : tensor<?xi8>) outs(%sum : tensor<?xi32>) -> tensor<?xi32>
  // CHECK-NEXT: ( 200, 200, 200, 200, 200, 200 )
  call @print(%wide) : (tensor<?xi32>) -> ()
  return
}

func.func private @slices(%n: index) {
  %t = call @numbers(%n) : (index) -> tensor<?xi32>
  %front = tensor.extract_slice %t[0] [4] [1] : tensor<?xi32> to tensor<4xi32>
  %shifted = tensor.insert_slice %front into %t[2] [4] [1] : tensor<4xi32> into tensor<?xi32>
  // CHECK-NEXT: ( 0, 1, 0, 1, 2, 3 )
  call @print(%shifted) : (tensor<?xi32>) -> ()
  // The slice is updated in place, and its old value is still needed.
  %odd = tensor.extract_slice %shifted[1] [3] [2] : tensor<?xi32> to tensor<3xi32>
  %twice = arith.addi %odd, %odd : tensor<3xi32>
  %merged = tensor.insert_slice %twice into %shifted[1] [3] [2] : tensor<3xi32> into tensor<?xi32>
  // CHECK-NEXT: ( 0, 2, 0, 2, 2, 6 )
  call @print(%merged) : (tensor<?xi32>) -> ()
  %none = tensor.empty() : tensor<0xi32>
  %both = tensor.concat dim(0) %odd, %twice, %none : (tensor<3xi32>, tensor<3xi32>, tensor<0xi32>) -> tensor<?xi32>
  // CHECK-NEXT: ( 1, 1, 3, 2, 2, 6 )
  call @print(%both) : (tensor<?xi32>) -> ()
  // Which of the two unit dimensions goes must not be guessed.
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %part = tensor.expand_shape %both [[0, 1, 2]] output_shape [1, %c3, %c2] : tensor<?xi32> into tensor<1x?x?xi32>
  %zeros = arith.constant dense<0> : tensor<1x3x1x3xi32>
  %placed = tensor.insert_slice %part into %zeros[0, 0, 0, 1] [1, %c3, 1, %c2] [1, 1, 1, 1] : tensor<1x?x?xi32> into tensor<1x3x1x3xi32>
  %column = tensor.extract_slice %placed[0, 0, 0, 2] [1, %c3, 1, 1] [1, 1, 2, 1] : tensor<1x3x1x3xi32> to tensor<?xi32>
  // CHECK-NEXT: ( 1, 2, 6, -1, -1, -1 )
  call @print(%column) : (tensor<?xi32>) -> ()
  // Here the verifier of a subview guesses wrong.
  %corner = tensor.extract_slice %placed[0, 1, 0, 1] [1, 2, 1, 2] [%c2, 1, %c2, 1] : tensor<1x3x1x3xi32> to tensor<1x2x2xi32>
  %flat = tensor.collapse_shape %corner [[0, 1, 2]] : tensor<1x2x2xi32> into tensor<4xi32>
  %any = tensor.cast %flat : tensor<4xi32> to tensor<?xi32>
  // CHECK-NEXT: ( 3, 2, 2, 6, -1, -1 )
  call @print(%any) : (tensor<?xi32>) -> ()
  // The region would divide by zero where the source lies.
  %padded = tensor.pad %column low[1] high[1] {
  ^bb0(%i: index):
    %distance = arith.subi %i, %c2 : index
    %share = arith.divsi %n, %distance : index
    %x = arith.index_cast %share : index to i32
    tensor.yield %x : i32
  } : tensor<?xi32> to tensor<?xi32>
  // CHECK-NEXT: ( -3, 1, 2, 6, 3, -1 )
  call @print(%padded) : (tensor<?xi32>) -> ()
  return
}

func.func private @vectors(%n: index, %few: index) {
  %c0 = arith.constant 0 : index
  %padding = arith.constant -9 : i32
  %rows = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %nines = arith.constant dense<9> : vector<2xi32>
  %written = vector.transfer_write %nines, %rows[%c0, %c0] : vector<2xi32>, tensor<2x2xi32>
  %all = vector.transfer_read %written[%c0, %c0], %padding : tensor<2x2xi32>, vector<2x2xi32>
  // CHECK-NEXT: ( ( 9, 9 ), ( 3, 4 ) )
  vector.print %all : vector<2x2xi32>
  %t = call @numbers(%n) : (index) -> tensor<?xi32>
  %mask = vector.create_mask %few : vector<4xi1>
  %tens = arith.constant dense<[10, 20, 30, 40]> : vector<4xi32>
  %u = vector.mask %mask { vector.transfer_write %tens, %t[%few] : vector<4xi32>, tensor<?xi32> } : vector<4xi1> -> tensor<?xi32>
  // CHECK-NEXT: ( 0, 1, 10, 20, 4, 5 )
  call @print(%u) : (tensor<?xi32>) -> ()
  %some = vector.mask %mask { vector.transfer_read %t[%few], %padding : tensor<?xi32>, vector<4xi32> } : vector<4xi1> -> vector<4xi32>
  // CHECK-NEXT: ( 2, 3, -9, -9 )
  vector.print %some : vector<4xi32>
  %lanes = arith.constant dense<[5, 3, 0, 1]> : vector<4xi32>
  %got = vector.gather %u[%c0] [%lanes], %mask, %tens : tensor<?xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  %put = vector.scatter %t[%c0] [%lanes], %mask, %got : tensor<?xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> -> tensor<?xi32>
  // CHECK-NEXT: ( 0, 1, 2, 20, 4, 5 )
  call @print(%put) : (tensor<?xi32>) -> ()
  return
}

func.func private @layouts(%n: index, %tile: index) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %nine = arith.constant 9 : i32
  %t = call @numbers(%n) : (index) -> tensor<?xi32>
  %room = tensor.empty(%c2, %tile) : tensor<?x?xi32>
  %tiles = linalg.pack %t padding_value(%nine : i32) inner_dims_pos = [0] inner_tiles = [%tile] into %room : tensor<?xi32> -> tensor<?x?xi32>
  %packed = vector.transfer_read %tiles[%c0, %c0], %nine : tensor<?x?xi32>, vector<2x4xi32>
  // CHECK-NEXT: ( ( 0, 1, 2, 3 ), ( 4, 5, 9, 9 ) )
  vector.print %packed : vector<2x4xi32>
  %doubled = arith.addi %tiles, %tiles : tensor<?x?xi32>
  %plain = linalg.unpack %doubled inner_dims_pos = [0] inner_tiles = [%tile] into %t : tensor<?x?xi32> -> tensor<?xi32>
  // CHECK-NEXT: ( 0, 2, 4, 6, 8, 10 )
  call @print(%plain) : (tensor<?xi32>) -> ()
  %from = arith.constant dense<[[5], [1]]> : tensor<2x1xindex>
  %to = arith.constant dense<[[0], [2]]> : tensor<2x1xi8>
  %got = tensor.gather %plain[%from] gather_dims([0]) : (tensor<?xi32>, tensor<2x1xindex>) -> tensor<2xi32>
  %put = tensor.scatter %got into %t[%to] scatter_dims([0]) unique : (tensor<2xi32>, tensor<?xi32>, tensor<2x1xi8>) -> tensor<?xi32>
  // CHECK-NEXT: ( 10, 1, 2, 3, 4, 5 )
  call @print(%put) : (tensor<?xi32>) -> ()
  return
}

func.func private @pass_unranked(%t: tensor<*xi32>) -> tensor<*xi32> {
  return %t : tensor<*xi32>
}

func.func private @types(%n: index) {
  %c1 = arith.constant 1 : index
  %t = call @numbers(%n) : (index) -> tensor<?xi32>
  %any = tensor.cast %t : tensor<?xi32> to tensor<*xi32>
  %passed = call @pass_unranked(%any) : (tensor<*xi32>) -> tensor<*xi32>
  %ranked = tensor.cast %passed : tensor<*xi32> to tensor<?xi32>
  %odd = arith.trunci %ranked : tensor<?xi32> to tensor<?xi1>
  %ones = arith.constant dense<1.0> : tensor<6xf32>
  %bits = tensor.bitcast %ones : tensor<6xf32> to tensor<6xui32>
  %signless = builtin.unrealized_conversion_cast %bits : tensor<6xui32> to tensor<6xi32>
  %other = tensor.cast %signless : tensor<6xi32> to tensor<?xi32>
  %chosen = arith.select %odd, %t, %other : tensor<?xi1>, tensor<?xi32>
  // CHECK-NEXT: ( 1065353216, 1, 1065353216, 3, 1065353216, 5 )
  call @print(%chosen) : (tensor<?xi32>) -> ()
  %pairs = arith.constant dense<(1.0, 2.5)> : tensor<2000xcomplex<f32>>
  %pair = tensor.extract %pairs[%c1] : tensor<2000xcomplex<f32>>
  %imaginary = complex.im %pair : complex<f32>
  // CHECK-NEXT: 2.5
  vector.print %imaginary : f32
  return
}

func.func @main() {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  call @generics(%c6) : (index) -> ()
  call @slices(%c6) : (index) -> ()
  call @vectors(%c6, %c2) : (index, index) -> ()
  call @layouts(%c6, %c4) : (index, index) -> ()
  call @types(%c6) : (index) -> ()
  return
}
