// What is done one lane at a time is never called vector code.
// RUN: polyhex explain %s --target x86-64-v3 | FileCheck %s --check-prefixes=CHECK,CPU --implicit-check-not=vectorized
// RUN: polyhex explain %s --target hexagon-v66 | FileCheck %s --check-prefixes=CHECK,HVX --implicit-check-not=vectorized

// CHECK-LABEL: @sine
// CPU:     uses on vector<{{[0-9]+}}xf32>: load, store{{$}}
// CPU-DAG: missed scalar code: its vectors of {{[0-9]+}} lanes are taken apart again
// CPU-DAG: missed math.sin runs lane by lane: each lane is a call of the math library
// HVX:     missed not vectorized
// HVX:     fact the vector unit has no IEEE floats
func.func @sine(%a: memref<1024xf32>) {
  affine.for %i = 0 to 1024 {
    %x = affine.load %a[%i] : memref<1024xf32>
    %y = math.sin %x : f32
    affine.store %y, %a[%i] : memref<1024xf32>
  }
  return
}

// CHECK-LABEL: @erf_of_square
// CPU:     missed mostly scalar code: its vectors of {{[0-9]+}} lanes wait for calls
// CPU:     missed math.erf runs lane by lane
// CPU:     fact the math library takes about 9{{[0-9]}}% of its time: some 30 cycles for each element of math.erf
// CPU:     try --fast-math, or fastmath<afn> on the op
// HVX-DAG: missed scalar code
// HVX-DAG: missed arith.mulf runs lane by lane: the vector unit has no lanes of f32
func.func @erf_of_square(%a: memref<1024xf32>) attributes {poly.script = ["vectorize i"]} {
  affine.for %i = 0 to 1024 {
    %x = affine.load %a[%i] : memref<1024xf32>
    %square = arith.mulf %x, %x : f32
    %y = math.erf %square : f32
    affine.store %y, %a[%i] : memref<1024xf32>
  }
  return
}

// CHECK-LABEL: @approximate_sine
// CPU:     done vectorized
// CPU-NOT: math library
// HVX:     missed not vectorized
// HVX-NOT: afn
func.func @approximate_sine(%a: memref<1024xf32>) {
  affine.for %i = 0 to 1024 {
    %x = affine.load %a[%i] : memref<1024xf32>
    %y = math.sin %x fastmath<afn> : f32
    affine.store %y, %a[%i] : memref<1024xf32>
  }
  return
}

// CHECK-LABEL: @copy_floats
// CPU:     done vectorized with 8 lanes
// HVX:     done vectorized with 32 lanes
func.func @copy_floats(%a: memref<1024xf32> {llvm.noalias}, %b: memref<1024xf32> {llvm.noalias}) {
  affine.for %i = 0 to 1024 {
    %x = affine.load %a[%i] : memref<1024xf32>
    affine.store %x, %b[%i] : memref<1024xf32>
  }
  return
}

// CHECK-LABEL: @divide_longs
// CHECK-DAG: missed scalar code
// CHECK-DAG: missed arith.divsi runs lane by lane
func.func @divide_longs(%a: memref<1024xi64> {llvm.noalias}, %b: memref<1024xi64> {llvm.noalias}) {
  affine.for %i = 0 to 1024 {
    %x = affine.load %a[%i] : memref<1024xi64>
    %y = affine.load %b[%i] : memref<1024xi64>
    %quotient = arith.divsi %x, %y : i64
    affine.store %quotient, %a[%i] : memref<1024xi64>
  }
  return
}

// A division by a constant is a product, and the last, partial vector does not count.
// CHECK-LABEL: @divide_bytes
// CHECK:     done vectorized
// CHECK-NOT: lane by lane
func.func @divide_bytes(%a: memref<?xi8>, %n: index) {
  %seven = arith.constant 7 : i8
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<?xi8>
    %quotient = arith.divui %x, %seven : i8
    affine.store %quotient, %a[%i] : memref<?xi8>
  }
  return
}

// CHECK-LABEL: @look_up
// CPU-DAG: missed scalar code
// CPU-DAG: missed vector.gather runs lane by lane: the target has no fast instruction for it on i8
// HVX:     done vectorized with 128 lanes
// HVX-NOT: lane by lane
func.func @look_up(%a: memref<1024xi8> {llvm.noalias}, %table: memref<256xi8> {llvm.noalias}) {
  affine.for %i = 0 to 1024 {
    %x = affine.load %a[%i] : memref<1024xi8>
    %entry = arith.index_castui %x : i8 to index
    %y = memref.load %table[%entry] : memref<256xi8>
    affine.store %y, %a[%i] : memref<1024xi8>
  }
  return
}

// CHECK-LABEL: @store_positive
// CPU-DAG: missed scalar code
// CPU-DAG: missed vector.maskedstore runs lane by lane
// HVX:     done vectorized with 128 lanes
// HVX-NOT: lane by lane
func.func @store_positive(%a: memref<1024xi8> {llvm.noalias}, %b: memref<1024xi8> {llvm.noalias}) {
  %zero = arith.constant 0 : i8
  affine.for %i = 0 to 1024 {
    %x = affine.load %a[%i] : memref<1024xi8>
    %is_positive = arith.cmpi sgt, %x, %zero : i8
    scf.if %is_positive {
      memref.store %x, %b[%i] : memref<1024xi8>
    }
  }
  return
}
