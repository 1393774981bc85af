// Tensors through loops, blocks and calls, beside memrefs that mean what they say.

// RUN: polyhex run %s | FileCheck %s --match-full-lines
// RUN: polyhex run %s -O0 | FileCheck %s --match-full-lines
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s --match-full-lines

!pair = tensor<2xi32>

func.func private @print(%t: !pair) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %v = vector.transfer_read %t[%c0], %zero : !pair, vector<2xi32>
  vector.print %v : vector<2xi32>
  return
}

func.func private @double_until(%t: !pair, %limit: i32) -> !pair {
  %c0 = arith.constant 0 : index
  cf.br ^test(%t : !pair)
^test(%u: !pair):
  %x = tensor.extract %u[%c0] : !pair
  %more = arith.cmpi slt, %x, %limit : i32
  cf.cond_br %more, ^step, ^done
^never:
  cf.br ^test(%t : !pair)
^step:
  %v = arith.addi %u, %u : !pair
  cf.br ^test(%v : !pair)
^done:
  return %u : !pair
}

// The new first value is an update of the old one, which becomes the second.
func.func private @fibonacci(%t: !pair, %n: index) -> (!pair, !pair) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %t, %b = %t) -> (!pair, !pair) {
    %sum = linalg.add ins(%a, %b : !pair, !pair) outs(%a : !pair) -> !pair
    scf.yield %sum, %a : !pair, !pair
  }
  return %r#0, %r#1 : !pair, !pair
}

func.func private @power(%t: !pair, %n: index) -> !pair {
  %c1 = arith.constant 1 : index
  %done = arith.cmpi eq, %n, %c1 : index
  %r = scf.if %done -> !pair {
    scf.yield %t : !pair
  } else {
    %fewer = arith.subi %n, %c1 : index
    %rest = func.call @power(%t, %fewer) : (!pair, index) -> !pair
    %product = arith.muli %rest, %t : !pair
    scf.yield %product : !pair
  }
  return %r : !pair
}

func.func private @set_first(%t: !pair {bufferization.writable = true}, %x: i32) -> !pair {
  %c0 = arith.constant 0 : index
  %r = tensor.insert %x into %t[%c0] : !pair
  return %r : !pair
}

func.func private @same(%m: memref<2xi32>, %t: !pair) -> (memref<2xi32>, !pair) {
  return %m, %t : memref<2xi32>, !pair
}

func.func private @make() -> memref<2xi32> {
  %m = memref.alloc() : memref<2xi32>
  return %m : memref<2xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %nine = arith.constant 9 : i32
  %t = arith.constant dense<[2, 3]> : !pair
  // CHECK: ( 16, 24 )
  %doubled = call @double_until(%t, %nine) : (!pair, i32) -> !pair
  call @print(%doubled) : (!pair) -> ()
  // CHECK-NEXT: ( 10, 15 )
  // CHECK-NEXT: ( 6, 9 )
  %f:2 = call @fibonacci(%t, %c3) : (!pair, index) -> (!pair, !pair)
  call @print(%f#0) : (!pair) -> ()
  call @print(%f#1) : (!pair) -> ()
  // CHECK-NEXT: ( 8, 27 )
  %power = func.constant @power : (!pair, index) -> !pair
  %cubes = call_indirect %power(%t, %c3) : (!pair, index) -> !pair
  call @print(%cubes) : (!pair) -> ()
  // A writable argument is still a value to a caller in the module.
  // CHECK-NEXT: ( 9, 27 )
  // CHECK-NEXT: ( 8, 27 )
  %set = call @set_first(%cubes, %nine) : (!pair, i32) -> !pair
  call @print(%set) : (!pair) -> ()
  call @print(%cubes) : (!pair) -> ()
  // CHECK-NEXT: ( 3, 2 )
  %mirrored = scf.forall (%i) in (2) shared_outs(%out = %t) -> !pair {
    %j = arith.subi %c1, %i : index
    %part = tensor.extract_slice %t[%j] [1] [1] : !pair to tensor<i32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[%i] [1] [1] : tensor<i32> into !pair
    }
  }
  call @print(%mirrored) : (!pair) -> ()
  // CHECK-NEXT: ( 9, 11 )
  %total = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init(%mirrored) -> !pair {
    scf.reduce(%t : !pair) {
    ^bb0(%left: !pair, %right: !pair):
      %sum = arith.addi %left, %right : !pair
      scf.reduce.return %sum : !pair
    }
  }
  call @print(%total) : (!pair) -> ()

  // A tensor of a memref is a snapshot, and a returned memref is the same memref.
  // CHECK-NEXT: ( 2, 3 )
  // CHECK-NEXT: ( 2, 9 )
  %m = call @make() : () -> memref<2xi32>
  bufferization.materialize_in_destination %t in writable %m : (!pair, memref<2xi32>) -> ()
  %before = bufferization.to_tensor %m restrict : memref<2xi32> to !pair
  %alias, %passed = call @same(%m, %before) : (memref<2xi32>, !pair) -> (memref<2xi32>, !pair)
  memref.store %nine, %alias[%c1] : memref<2xi32>
  %clone = bufferization.clone %m : memref<2xi32> to memref<2xi32>
  %after = bufferization.to_tensor %clone : memref<2xi32> to !pair
  %true = arith.constant true
  bufferization.dealloc (%m, %alias, %clone : memref<2xi32>, memref<2xi32>, memref<2xi32>) if (%true, %true, %true)
  call @print(%passed) : (!pair) -> ()
  call @print(%after) : (!pair) -> ()
  return
}
