// Valid ops that upstream's lowering refuses, or gets wrong.
// RUN: polyhex run %s | FileCheck %s
// RUN: polyhex run %s -O0 | FileCheck %s
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s

// A buffer keeps its first elements as it shrinks and grows, with static sizes or without.
// CHECK:      ( 0, 1, 4, 9 )
// CHECK-NEXT: ( 0, 1, 4, 9 )
// CHECK-NEXT: ( 0, 1 )
func.func @realloc() {
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %eight = memref.alloc() : memref<8xi32>
  affine.for %i = 0 to 8 {
    %number = arith.index_cast %i : index to i32
    %square = arith.muli %number, %number : i32
    affine.store %square, %eight[%i] : memref<8xi32>
  }
  %four = memref.realloc %eight : memref<8xi32> to memref<4xi32>
  %shrunk = vector.load %four[%zero] : memref<4xi32>, vector<4xi32>
  vector.print %shrunk : vector<4xi32>
  %many = memref.realloc %four : memref<4xi32> to memref<1000xi32>
  %grown = vector.load %many[%zero] : memref<1000xi32>, vector<4xi32>
  vector.print %grown : vector<4xi32>
  %few = memref.realloc %many(%two) : memref<1000xi32> to memref<?xi32>
  %left = vector.load %few[%zero] : memref<?xi32>, vector<2xi32>
  vector.print %left : vector<2xi32>
  memref.dealloc %few : memref<?xi32>
  return
}

// CHECK-NEXT: -3
// CHECK-NEXT: 3
// CHECK-NEXT: -3
// CHECK-NEXT: -3
func.func @masked_extremes(%lanes: vector<4xf32>) {
  %mask = vector.constant_mask [2] : vector<4xi1>
  %most = vector.mask %mask { vector.reduction <maximumf>, %lanes : vector<4xf32> into f32 } : vector<4xi1> -> f32
  vector.print %most : f32
  %negated = arith.negf %lanes : vector<4xf32>
  %least = vector.mask %mask { vector.reduction <minimumf>, %negated : vector<4xf32> into f32 } : vector<4xi1> -> f32
  vector.print %least : f32
  %number = vector.mask %mask { vector.reduction <maxnumf>, %lanes fastmath<nnan> : vector<4xf32> into f32 }
            : vector<4xi1> -> f32
  vector.print %number : f32
  %words = arith.fptosi %lanes : vector<4xf32> to vector<4xi32>
  %indices = arith.index_cast %words : vector<4xi32> to vector<4xindex>
  %index = vector.mask %mask { vector.reduction <maxsi>, %indices : vector<4xindex> into index } : vector<4xi1> -> index
  %word = arith.index_cast %index : index to i32
  vector.print %word : i32
  return
}

// -100 * 100 + 2 * 3 + 1
// CHECK-NEXT: -9993
func.func @mixed_contraction(%a: vector<2xi8>, %b: vector<2xi8>) {
  %one = arith.constant 1 : i32
  %sum = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
                          iterator_types = ["reduction"]} %a, %b, %one : vector<2xi8>, vector<2xi8> into i32
  vector.print %sum : i32
  return
}

// Each update gives the value before it.
// CHECK-NEXT: {{^}}3{{$}}
// CHECK-NEXT: {{^}}9{{$}}
// CHECK-NEXT: {{^}}6{{$}}
// CHECK-NEXT: {{^}}49{{$}}
func.func @atomics() {
  %three = arith.constant 3.0 : f32
  %cell = memref.alloc() : memref<f32, 1>
  memref.store %three, %cell[] : memref<f32, 1>
  %first = memref.atomic_rmw mulf %three, %cell[] : (f32, memref<f32, 1>) -> f32
  %second = memref.generic_atomic_rmw %cell[] : memref<f32, 1> {
  ^bb0(%old: f32):
    %less = arith.subf %old, %three : f32
    memref.atomic_yield %less : f32
  }
  %last = memref.load %cell[] : memref<f32, 1>
  memref.dealloc %cell : memref<f32, 1>
  vector.print %first : f32
  vector.print %second : f32
  vector.print %last : f32
  %seven = arith.constant 7 : i32
  %word = memref.alloca() : memref<i32>
  memref.store %seven, %word[] : memref<i32>
  memref.atomic_rmw muli %seven, %word[] : (i32, memref<i32>) -> i32
  %square = memref.load %word[] : memref<i32>
  vector.print %square : i32
  return
}

func.func @main() {
  %lanes = arith.constant dense<[-5.0, -3.0, 7.0, 9.0]> : vector<4xf32>
  %a = arith.constant dense<[-100, 2]> : vector<2xi8>
  %b = arith.constant dense<[100, 3]> : vector<2xi8>
  call @realloc() : () -> ()
  call @masked_extremes(%lanes) : (vector<4xf32>) -> ()
  call @mixed_contraction(%a, %b) : (vector<2xi8>, vector<2xi8>) -> ()
  call @atomics() : () -> ()
  return
}
