// A script names the loops as written, though normalizing would count the `while` and so rename them.
// RUN: polyhex check %s --rounds 1
// RUN: polyhex explain %s --script | FileCheck %s
// CHECK: "tile i=4 j=8"
func.func @after_a_while(%a: memref<16xi32>, %b: memref<16x32xi32>) attributes {poly.script = "tile i=4 j=8"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %seven = arith.constant 7 : i32
  %end = scf.while (%n = %c0) : (index) -> index {
    %more = arith.cmpi slt, %n, %c16 : index
    scf.condition(%more) %n : index
  } do {
  ^bb0(%n: index):
    memref.store %seven, %a[%n] : memref<16xi32>
    %next = arith.addi %n, %c1 : index
    scf.yield %next : index
  }
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 32 {
      %x = affine.load %a[%i] : memref<16xi32>
      affine.store %x, %b[%i, %j] : memref<16x32xi32>
    }
  }
  return
}
