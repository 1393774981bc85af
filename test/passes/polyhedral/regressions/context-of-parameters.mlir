// RUN: polyhex check %s | FileCheck %s

// Outside all loops, a context or a guard may leave out its empty tuple.
// CHECK: f: ok
func.func @f(%A: memref<8xi32>, %value: i32) {
  %c8 = arith.constant 8 : index
  poly.scop(n = %c8 : index) {
    poly.statement (%i) domain "{ S[i] : 0 <= i < n }" order "{ S[i] -> [i] }" {
      memref.store %value, %A[%i] : memref<8xi32>
    }
  } schedule {
    poly.context "{ : n >= 0 }" {
      poly.guard "{ : n > 0 }" {
        poly.band loop "i" = "{ S[i] -> [i] }"
      }
    }
  }
  return
}
