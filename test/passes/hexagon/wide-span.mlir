// LLVM's hardware-loop pass would run a loop once if its bounds lie 2^31 or more apart.
// RUN: polyhex check %s --rounds 1 --arg 0=-1100000000 --arg 1=1100000000 --target hexagon-v66

func.func @hash(%lo: index, %hi: index, %out: memref<2xi32>) {
  %z = arith.constant 0 : i32
  %st = arith.constant 65536 : index
  %c7 = arith.constant 7 : i32
  affine.for %r = 0 to 2 {
    %y = affine.load %out[%r] : memref<2xi32>
    %b = arith.andi %y, %c7 : i32
    %bi = arith.index_cast %b : i32 to index
    %l = arith.addi %lo, %bi : index
    %v = scf.for %k = %l to %hi step %st iter_args(%s = %z) -> i32 {
      %i = arith.index_cast %k : index to i32
      %h = arith.shrui %i, %c7 : i32
      %x = arith.xori %h, %i : i32
      %h2 = arith.shli %x, %c7 : i32
      %x2 = arith.xori %h2, %x : i32
      %h3 = arith.shrui %x2, %c7 : i32
      %x3 = arith.addi %h3, %x2 : i32
      %t = arith.addi %s, %x3 : i32
      scf.yield %t : i32
    }
    affine.store %v, %out[%r] : memref<2xi32>
  }
  return
}
