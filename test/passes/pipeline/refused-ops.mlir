// RUN: polyhex-opt %s --split-input-file --verify-diagnostics --polyhex-pipeline -o /dev/null

func.func @wide_atomic(%m: memref<i128>, %x: i128) {
  // expected-error @below {{'memref.atomic_rmw' op updates more than 64 bits}}
  %old = memref.atomic_rmw addi %x, %m[] : (i128, memref<i128>) -> i128
  return
}

// -----

// expected-error @below {{'memref.global' op has a layout}}
memref.global @spread : memref<2xi32, strided<[2]>> = dense<[1, 5]>

// -----

func.func @cast_of_buffer(%m: memref<4xi16>) {
  // expected-error @below {{'arith.index_cast' op casts a memref}}
  %v = arith.index_cast %m : memref<4xi16> to memref<4xindex>
  return
}

// -----

func.func @wide_function(%x: f128) {
  // expected-error @below {{'math.erf' op is computed only for floats of up to 64 bits}}
  %y = math.erf %x : f128
  return
}

// -----

func.func @tensor_float(%x: f32) {
  // expected-error @below {{'arith.truncf' op computes on tf32}}
  %y = arith.truncf %x : f32 to tf32
  return
}

// -----

func.func @directed(%x: f32) -> f8E5M2 {
  // expected-error @below {{'arith.truncf' op can round to f8E5M2 only to the nearest even}}
  %y = arith.truncf %x upward : f32 to f8E5M2
  return %y : f8E5M2
}

// -----

func.func @strided_dma(%a: memref<8xi8>, %b: memref<8xi8>, %tag: memref<i32>, %n: index) {
  // expected-error @below {{'memref.dma_start' op has a stride, but neither of its memory spaces is the slower one}}
  memref.dma_start %a[%n], %b[%n], %n, %tag[], %n, %n : memref<8xi8>, memref<8xi8>, memref<i32>
  return
}
