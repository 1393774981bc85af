// The globals and resources of imported models.

// RUN: polyhex run %s | FileCheck %s --match-full-lines
// RUN: polyhex run %s --interpret | FileCheck %s --match-full-lines
// RUN: polyhex run %s -O0 | FileCheck %s --match-full-lines
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s --match-full-lines

!four = tensor<4xi32>

ml_program.global private mutable @unused(dense<0> : tensor<i64>) : tensor<i64>
ml_program.global private mutable @state(dense<[1, 2, 3, 4]> : !four) : !four
ml_program.global private @places(dense_resource<places> : tensor<2xindex>) : tensor<2xindex>
memref.global "private" constant @nibbles : memref<2xi4> = dense_resource<nibbles>

func.func private @print(%t: !four) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %v = vector.transfer_read %t[%c0], %zero : !four, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

// Gives the state as it was.
func.func private @step() -> !four {
  %old = ml_program.global_load @state : !four
  %mask = arith.constant dense_resource<mask> : tensor<4xi1>
  %twice = arith.addi %old, %old : !four
  %new = arith.select %mask, %twice, %old : tensor<4xi1>, !four
  ml_program.global_store @state = %new : !four
  return %old : !four
}

func.func @main() {
  %before = ml_program.global_load @state : !four
  %first = call @step() : () -> !four
  %second = call @step() : () -> !four
  // CHECK: ( 1, 2, 3, 4 )
  call @print(%before) : (!four) -> ()
  // CHECK-NEXT: ( 1, 2, 3, 4 )
  call @print(%first) : (!four) -> ()
  // CHECK-NEXT: ( 2, 2, 6, 8 )
  call @print(%second) : (!four) -> ()
  %c1 = arith.constant 1 : index
  %places = ml_program.global_load_const @places : tensor<2xindex>
  %place = tensor.extract %places[%c1] : tensor<2xindex>
  // CHECK-NEXT: 263
  vector.print %place : index
  %nibbles = memref.get_global @nibbles : memref<2xi4>
  %nibble = memref.load %nibbles[%c1] : memref<2xi4>
  %wide = arith.extsi %nibble : i4 to i32
  // CHECK-NEXT: -2
  vector.print %wide : i32
  return
}

{-#
  dialect_resources: {
    builtin: {
      mask: "0x0100000001000101",
      places: "0x0800000005000000000000000701000000000000",
      nibbles: "0x01000000030e"
    }
  }
#-}
