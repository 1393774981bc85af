// Arithmetic that wraps, in the source or in what the vectorizer derives from it.
// RUN: polyhex check %s --rounds 1 --function shifted_word --arg 1=40000000 --target hexagon-v66
// RUN: polyhex check %s --rounds 1 --function shifted_index
// RUN: polyhex check %s --rounds 1 --function far_border --arg 2=1500000000 --arg 3=1500000000 --target hexagon-v66
// RUN: polyhex check %s --rounds 1 --function last_steps --arg 0=2147483000 --target hexagon-v66

func.func @shifted_word(%a: memref<256xi32>, %lo: i32) {
  %c1 = arith.constant 1 : i32
  %c6 = arith.constant 6 : i32
  %c64 = arith.constant 64 : i32
  %c256 = arith.constant 256 : i32
  %hi = arith.addi %lo, %c256 overflow<nsw> : i32
  scf.for %i = %lo to %hi step %c1 : i32 {
    %k0 = arith.subi %i, %lo overflow<nsw> : i32
    %k = arith.index_cast %k0 : i32 to index
    %u = arith.muli %i, %c64 : i32
    %s = arith.shrsi %u, %c6 : i32
    %x = arith.index_cast %s : i32 to index
    %y = arith.addi %x, %k : index
    %v = arith.index_cast %y : index to i32
    memref.store %v, %a[%k] : memref<256xi32>
  }
  return
}

func.func @shifted_index(%a: memref<256xi64>) {
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %lo = arith.constant 1000000000000000000 : index
  %hi = arith.constant 1000000000000000256 : index
  scf.for %i = %lo to %hi step %c1 {
    %k = arith.subi %i, %lo : index
    %u = arith.shli %i, %c5 : index
    %s = arith.shrsi %u, %c5 : index
    %v = arith.index_cast %s : index to i64
    memref.store %v, %a[%k] : memref<256xi64>
  }
  return
}

// Neither side of the test wraps, but their difference does.
func.func @far_border(%a: memref<1024xi8> {llvm.noalias}, %b: memref<1024xi8> {llvm.noalias}, %p: i32, %r: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1024 : index
  %zero = arith.constant 0 : i8
  %x0 = arith.index_cast %p : i32 to index
  %y0 = arith.index_cast %r : i32 to index
  %x = arith.maxsi %x0, %c0 : index
  %y = arith.maxsi %y0, %c0 : index
  %neg = arith.subi %c0, %y : index
  scf.for %i = %c0 to %n step %c1 {
    %j = arith.addi %i, %x : index
    %ok = arith.cmpi slt, %j, %neg : index
    %v = scf.if %ok -> i8 {
      %l = memref.load %a[%i] : memref<1024xi8>
      scf.yield %l : i8
    } else {
      scf.yield %zero : i8
    }
    memref.store %v, %b[%i] : memref<1024xi8>
  }
  return
}

// The span, rounded up to a step, passes the sign bit.
func.func @last_steps(%hi: index) -> i32 {
  %s = arith.constant 1000 : index
  %c0 = arith.constant 0 : index
  %z = arith.constant 0 : i32
  %q = scf.for %i = %c0 to %hi step %s iter_args(%t = %z) -> i32 {
    %x = arith.index_cast %i : index to i32
    %y = arith.muli %x, %x : i32
    %w = arith.xori %y, %x : i32
    %p = math.ctpop %w : i32
    %y1 = arith.addi %w, %p : i32
    %y2 = arith.xori %y1, %y : i32
    %y3 = arith.maxsi %y2, %x : i32
    %y4 = arith.addi %y3, %w : i32
    %y5 = arith.xori %y4, %y1 : i32
    %u = arith.addi %t, %y5 : i32
    scf.yield %u : i32
  } {polyhex.vectorize = 32}
  return %q : i32
}
