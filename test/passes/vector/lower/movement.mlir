// Ops that move lanes, in the pairs that upstream folds wrongly, and at run-time positions.
// RUN: polyhex run %s | FileCheck %s
// RUN: polyhex run %s --interpret | FileCheck %s
// RUN: polyhex run %s -O0 | FileCheck %s
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s
// RUN: polyhex run %s --target hexagon-v66 -O0 | FileCheck %s

func.func @window(%v: vector<6xi32>, %p: vector<5xi32>, %q: vector<2xi32>) -> vector<3xi32> {
  %a = vector.insert_strided_slice %p, %v {offsets = [0], strides = [1]} : vector<5xi32> into vector<6xi32>
  %b = vector.insert_strided_slice %q, %a {offsets = [2], strides = [1]} : vector<2xi32> into vector<6xi32>
  %r = vector.extract_strided_slice %b {offsets = [0], sizes = [3], strides = [1]} : vector<6xi32> to vector<3xi32>
  return %r : vector<3xi32>
}

func.func @nibbles(%x: bf16) -> vector<4xi8> {
  %square = arith.mulf %x, %x : bf16
  %one = vector.broadcast %square : bf16 to vector<1xbf16>
  %four = vector.bitcast %one : vector<1xbf16> to vector<4xi4>
  %r = arith.extui %four : vector<4xi4> to vector<4xi8>
  return %r : vector<4xi8>
}

func.func @main() {
  %v = arith.constant dense<0> : vector<6xi32>
  %p = arith.constant dense<1> : vector<5xi32>
  %q = arith.constant dense<2> : vector<2xi32>
  %window = call @window(%v, %p, %q) : (vector<6xi32>, vector<5xi32>, vector<2xi32>) -> vector<3xi32>
  // CHECK: ( 1, 1, 2 )
  vector.print %window : vector<3xi32>

  %column = arith.constant dense<[[1], [2], [3]]> : vector<3x1xi32>
  %repeated = vector.broadcast %column : vector<3x1xi32> to vector<3x3x1xi32>
  %square = vector.shape_cast %repeated : vector<3x3x1xi32> to vector<3x3xi32>
  // CHECK-NEXT: ( ( 1, 2, 3 ), ( 1, 2, 3 ), ( 1, 2, 3 ) )
  vector.print %square : vector<3x3xi32>

  %zeros = arith.constant dense<0> : vector<2x4xi16>
  %old = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi16>
  %new = arith.constant dense<[8, 9]> : vector<2xi16>
  %a = vector.insert_strided_slice %old, %zeros {offsets = [0, 0], strides = [1, 1]} : vector<2x3xi16> into vector<2x4xi16>
  %b = vector.insert_strided_slice %new, %a {offsets = [1, 2], strides = [1]} : vector<2xi16> into vector<2x4xi16>
  %across = vector.extract_strided_slice %b {offsets = [0, 1], sizes = [2, 2], strides = [1, 1]} : vector<2x4xi16> to vector<2x2xi16>
  // CHECK-NEXT: ( ( 2, 3 ), ( 5, 8 ) )
  vector.print %across : vector<2x2xi16>

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %swapped = scf.for %i = %c0 to %c2 step %c1 iter_args(%rows = %b) -> vector<2x4xi16> {
    %other = arith.subi %c1, %i : index
    %row = vector.extract %b[%other] : vector<4xi16> from vector<2x4xi16>
    %placed = vector.insert %row, %rows[%i] : vector<4xi16> into vector<2x4xi16>
    %number = arith.index_cast %i : index to i16
    %marked = vector.insert %number, %placed[%i, %other] : i16 into vector<2x4xi16>
    scf.yield %marked : vector<2x4xi16>
  }
  // CHECK-NEXT: ( ( 4, 0, 8, 9 ), ( 1, 2, 3, 0 ) )
  vector.print %swapped : vector<2x4xi16>

  %sixes = arith.constant dense<[[1, 2, 3, -1], [0, 0, 0, 1]]> : vector<2x4xi6>
  %bytes = vector.bitcast %sixes : vector<2x4xi6> to vector<2x3xi8>
  // CHECK-NEXT: ( ( -127, 48, -4 ), ( 0, 0, 4 ) )
  vector.print %bytes : vector<2x3xi8>
  %unsigned = vector.bitcast %bytes : vector<2x3xi8> to vector<2x3xui8>
  // CHECK-NEXT: ( ( 129, 48, 252 ), ( 0, 0, 4 ) )
  vector.print %unsigned : vector<2x3xui8>

  %three = arith.constant 3.0 : bf16
  %nibbles = call @nibbles(%three) : (bf16) -> vector<4xi8>
  // CHECK-NEXT: ( 0, 1, 1, 4 )
  vector.print %nibbles : vector<4xi8>

  %one = arith.constant dense<1.5> : vector<f32>
  %fused = vector.fma %one, %one, %one : vector<f32>
  %pair = vector.interleave %one, %fused : vector<f32> -> vector<2xf32>
  // CHECK-NEXT: ( 3.75 ), ( 1.5, 3.75 )
  vector.print %fused : vector<f32> punctuation <comma>
  vector.print %pair : vector<2xf32>
  return
}
