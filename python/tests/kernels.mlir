func.func @shift(%source: memref<?xi32>, %result: memref<?xi32>, %by: i32) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %source, %c0 : memref<?xi32>
  affine.for %i = 0 to %n {
    %x = affine.load %source[%i] : memref<?xi32>
    %y = arith.addi %x, %by : i32
    affine.store %y, %result[%i] : memref<?xi32>
  }
  return
}

func.func @widen(%bytes: memref<2x128xi8> {llvm.noalias, llvm.align = 128}, %wide: memref<2x128xi16>) {
  affine.for %y = 0 to 2 {
    affine.for %x = 0 to 128 {
      %byte = affine.load %bytes[%y, %x] : memref<2x128xi8>
      %word = arith.extui %byte : i8 to i16
      affine.store %word, %wide[%y, %x] : memref<2x128xi16>
    }
  }
  return
}

func.func @number(%grid: memref<2x3xi64, strided<[?, ?], offset: ?>>) {
  affine.for %y = 0 to 2 {
    affine.for %x = 0 to 3 {
      %at = affine.apply affine_map<(y, x) -> (3 * y + x)>(%y, %x)
      %value = arith.index_cast %at : index to i64
      affine.store %value, %grid[%y, %x] : memref<2x3xi64, strided<[?, ?], offset: ?>>
    }
  }
  return
}

func.func @second(%x: memref<2xf32, strided<[3], offset: 5>>) -> f32 {
  %value = affine.load %x[1] : memref<2xf32, strided<[3], offset: 5>>
  return %value : f32
}

func.func @scalars(%a: i1, %b: i8, %c: i16 {llvm.zeroext}, %d: i64, %e: index, %f: f16, %g: bf16, %h: f32, %i: f64)
    -> (i1, i8, i32, i64, index, f16, bf16, f32, f64) {
  %wide = arith.extui %c : i16 to i32
  return %a, %b, %wide, %d, %e, %f, %g, %h, %i : i1, i8, i32, i64, index, f16, bf16, f32, f64
}

func.func @add(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %sum = linalg.add ins(%a, %b : tensor<?xi32>, tensor<?xi32>) outs(%a : tensor<?xi32>) -> tensor<?xi32>
  return %sum : tensor<?xi32>
}

func.func @put(%row: tensor<4xf32> {bufferization.writable = true}, %value: f32) -> tensor<4xf32> {
  %c1 = arith.constant 1 : index
  %new = tensor.insert %value into %row[%c1] : tensor<4xf32>
  return %new : tensor<4xf32>
}

func.func @same(%a: tensor<2xbf16>, %b: tensor<i1>, %c: tensor<1xcomplex<f32>>)
    -> (tensor<2xbf16>, tensor<i1>, tensor<1xcomplex<f32>>) {
  return %a, %b, %c : tensor<2xbf16>, tensor<i1>, tensor<1xcomplex<f32>>
}

// The C library has a variable of this name.
memref.global @optind : memref<1xi32> = dense<0>

func.func @count() -> memref<1xi32> {
  %one = arith.constant 1 : i32
  %calls = memref.get_global @optind : memref<1xi32>
  %old = affine.load %calls[0] : memref<1xi32>
  %new = arith.addi %old, %one : i32
  affine.store %new, %calls[0] : memref<1xi32>
  return %calls : memref<1xi32>
}

func.func @views(%x: memref<4xi16>)
    -> (memref<2xi16, strided<[2], offset: 1>>, memref<4xi16>, memref<2xi16, strided<[1], offset: 2>>) {
  %odd = memref.subview %x[1] [2] [2] : memref<4xi16> to memref<2xi16, strided<[2], offset: 1>>
  %copy = memref.alloc() : memref<4xi16>
  memref.copy %x, %copy : memref<4xi16> to memref<4xi16>
  %tail = memref.subview %copy[2] [2] [1] : memref<4xi16> to memref<2xi16, strided<[1], offset: 2>>
  return %odd, %copy, %tail : memref<2xi16, strided<[2], offset: 1>>, memref<4xi16>, memref<2xi16, strided<[1], offset: 2>>
}

func.func @check(%x: f64) -> f64 {
  %y = math.cos %x : f64
  vector.print %y : f64
  return %y : f64
}

func.func @insist(%is_so: i1) -> i1 {
  cf.assert %is_so, "it must be so"
  return %is_so : i1
}

func.func @lanes(%x: vector<4xi32>) {
  return
}

func.func @release(%x: memref<4xi32>) {
  memref.dealloc %x : memref<4xi32>
  return
}
