// An allocation whose size wraps, or for which there is no room, traps before its first use.
// RUN: sed s/POWER/62/ %s | not polyhex run - 2>&1 | FileCheck %s
// RUN: sed s/POWER/58/ %s | not polyhex run - -O0 2>&1 | FileCheck %s
// RUN: sed s/POWER/30/ %s | not polyhex run - --target hexagon-v66 2>&1 | FileCheck %s

// CHECK-NOT: allocated
// CHECK: error: the program
func.func @allocate(%n: index) -> memref<?xi32> attributes {no_inline} {
  %m = memref.alloc(%n) : memref<?xi32>
  return %m : memref<?xi32>
}
memref.global @kept : memref<index> = dense<0>

func.func @main() {
  %one = arith.constant 1 : index
  %power = arith.constant POWER : index
  %n = arith.shli %one, %power : index
  %m = call @allocate(%n) : (index) -> memref<?xi32>
  %address = memref.extract_aligned_pointer_as_index %m : memref<?xi32> -> index
  %kept = memref.get_global @kept : memref<index>
  memref.store %address, %kept[] : memref<index>
  vector.print str "allocated\n"
  return
}
