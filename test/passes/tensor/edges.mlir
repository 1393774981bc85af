// Unusual slices, paddings and reshapes, and the ops between tensors and memrefs.

// RUN: polyhex run %s --interpret | FileCheck %s --match-full-lines
// RUN: polyhex run %s | FileCheck %s --match-full-lines
// RUN: polyhex run %s -O0 | FileCheck %s --match-full-lines
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s --match-full-lines

!four = tensor<4xi32>
!window = memref<2x2xi32, strided<[4, 1], offset: 5>>
!spread = memref<2x2xi32, strided<[?, 3], offset: ?>>

func.func private @print(%t: !four) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %v = vector.transfer_read %t[%c0], %zero : !four, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

func.func private @repeated(%t: !four, %step: index, %x: i32) {
  %c1 = arith.constant 1 : index
  %squares = arith.muli %t, %t : !four
  %same = tensor.extract_slice %squares[1] [4] [0] : !four to !four
  %one = tensor.insert %x into %same[%c1] : !four
  // CHECK: ( 4, 7, 4, 4 )
  call @print(%one) : (!four) -> ()
  %twice = arith.addi %t, %t : !four
  %alike = tensor.extract_slice %twice[2] [4] [%step] : !four to !four
  %sums = arith.addi %alike, %t : !four
  // CHECK-NEXT: ( 7, 8, 9, 10 )
  call @print(%sums) : (!four) -> ()
  return
}

func.func private @shapes(%t: !four, %two: index, %x: i32) {
  %left = tensor.pad %t low[-1] high[1] {
  ^bb0(%i: index):
    tensor.yield %x : i32
  } : !four to !four
  // CHECK-NEXT: ( 2, 3, 4, 7 )
  call @print(%left) : (!four) -> ()
  %back = arith.constant -2 : index
  %right = tensor.pad %t low[%two] high[%back] {
  ^bb0(%i: index):
    tensor.yield %x : i32
  } : !four to !four
  // CHECK-NEXT: ( 7, 7, 1, 2 )
  call @print(%right) : (!four) -> ()
  %square = tensor.expand_shape %t [[0, 1]] output_shape [%two, 2] : !four into tensor<2x2xi32>
  %flat = tensor.collapse_shape %square [[0, 1]] : tensor<2x2xi32> into !four
  // CHECK-NEXT: ( 1, 2, 3, 4 )
  call @print(%flat) : (!four) -> ()
  return
}

func.func private @reduction_reads(%t: !four, %two: index, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.parallel (%i) = (%c0) to (%two) step (%c1) init (%x) -> i32 {
    %twice = arith.addi %t, %t : !four
    scf.reduce(%x : i32) {
    ^bb0(%a: i32, %b: i32):
      %extra = tensor.extract %twice[%two] : !four
      %both = arith.addi %a, %b : i32
      %all = arith.addi %both, %extra : i32
      scf.reduce.return %all : i32
    }
  }
  // CHECK-NEXT: 33
  vector.print %sum : i32
  return
}

// The destination comes from a tensor, and is read after the first step of the result.
func.func private @destinations(%t: !four) {
  %twice = arith.addi %t, %t : !four
  %m = bufferization.to_buffer %twice : !four to memref<4xi32>
  %squares = arith.muli %t, %t : !four
  %old = bufferization.to_tensor %m restrict : memref<4xi32> to !four
  %sums = arith.addi %squares, %old : !four
  bufferization.materialize_in_destination %sums in restrict writable %m : (!four, memref<4xi32>) -> ()
  %new = bufferization.to_tensor %m : memref<4xi32> to !four
  // CHECK-NEXT: ( 3, 8, 15, 24 )
  call @print(%new) : (!four) -> ()
  return
}

func.func private @consume(%m: memref<4xi32>) attributes {no_inline} {
  %t = bufferization.to_tensor %m : memref<4xi32> to !four
  call @print(%t) : (!four) -> ()
  memref.dealloc %m : memref<4xi32>
  return
}

func.func private @exposed(%t: !four) {
  %squares = arith.muli %t, %t : !four
  %m = bufferization.to_buffer %squares : !four to memref<4xi32>
  // CHECK-NEXT: ( 1, 4, 9, 16 )
  call @consume(%m) : (memref<4xi32>) -> ()
  %square = tensor.expand_shape %t [[0, 1]] output_shape [2, 2] : !four into tensor<2x2xi32>
  %window = bufferization.to_buffer %square read_only : tensor<2x2xi32> to !window
  %clone = bufferization.clone %window : !window to !window
  %again = bufferization.to_tensor %clone : !window to tensor<2x2xi32>
  %spread = bufferization.to_buffer %again : tensor<2x2xi32> to !spread
  %last = bufferization.to_tensor %spread : !spread to tensor<2x2xi32>
  %flat = tensor.collapse_shape %last [[0, 1]] : tensor<2x2xi32> into !four
  // CHECK-NEXT: ( 1, 2, 3, 4 )
  call @print(%flat) : (!four) -> ()
  memref.dealloc %clone : !window
  return
}

func.func private @unranked(%t: tensor<*xi32>) -> tensor<*xi32> attributes {no_inline} {
  return %t : tensor<*xi32>
}

// The descriptors of all iterations together would overflow the stack.
func.func private @many_descriptors(%t: !four) {
  %last = affine.for %i = 0 to 200000 iter_args(%u = %t) -> !four {
    %any = tensor.cast %u : !four to tensor<*xi32>
    %same = func.call @unranked(%any) : (tensor<*xi32>) -> tensor<*xi32>
    %ranked = tensor.cast %same : tensor<*xi32> to !four
    affine.yield %ranked : !four
  }
  // CHECK-NEXT: ( 1, 2, 3, 4 )
  call @print(%last) : (!four) -> ()
  return
}

func.func @main() {
  %t = arith.constant dense<[1, 2, 3, 4]> : !four
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %x = arith.constant 7 : i32
  call @repeated(%t, %c0, %x) : (!four, index, i32) -> ()
  call @shapes(%t, %c2, %x) : (!four, index, i32) -> ()
  call @reduction_reads(%t, %c2, %x) : (!four, index, i32) -> ()
  call @destinations(%t) : (!four) -> ()
  call @exposed(%t) : (!four) -> ()
  call @many_descriptors(%t) : (!four) -> ()
  return
}
