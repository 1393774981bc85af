// A branch that no lane takes reads no freed buffer, and runs no long loop.
// RUN: polyhex check %s --rounds 1 --function freed --arg 1=0
// RUN: ulimit -t 20
// RUN: polyhex check %s --rounds 1 --function rare_loop --arg 2=1000000000000
// RUN: polyhex check %s --rounds 1 --function rare_loop --arg 2=2000000000 --target hexagon-v66
// RUN: polyhex check %s --rounds 1 --function freed_table --arg 2=0 --target hexagon-v66
// RUN: polyhex check %s --rounds 1 --function freed_lanes --arg 1=0 -O0

func.func @freed(%a: memref<256xi32>, %keep: i1) {
  %t = memref.alloc() : memref<16777216xi32>
  %x0 = affine.load %a[0] : memref<256xi32>
  affine.for %i = 0 to 256 {
    affine.store %x0, %t[%i] : memref<16777216xi32>
  }
  scf.if %keep {
  } else {
    memref.dealloc %t : memref<16777216xi32>
  }
  %z = arith.constant 0 : i32
  affine.for %i = 0 to 256 {
    %x = affine.load %a[%i] : memref<256xi32>
    %pos = arith.cmpi sgt, %x, %z : i32
    %use = arith.andi %pos, %keep : i1
    scf.if %use {
      %y = affine.load %t[%i] : memref<16777216xi32>
      %s = arith.addi %x, %y : i32
      affine.store %s, %a[%i] : memref<256xi32>
    }
  }
  scf.if %keep {
    memref.dealloc %t : memref<16777216xi32>
  }
  return
}

func.func @rare_loop(%a: memref<256xi32> {llvm.noalias}, %b: memref<256xi32> {llvm.noalias}, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %key = arith.constant 123456789 : i32
  %m = arith.constant 1664525 : i32
  affine.for %i = 0 to 256 {
    %x = affine.load %a[%i] : memref<256xi32>
    %hit = arith.cmpi eq, %x, %key : i32
    scf.if %hit {
      %r = scf.for %k = %c0 to %n step %c1 iter_args(%s = %x) -> i32 {
        %p = arith.muli %s, %m : i32
        %q = arith.xori %p, %x : i32
        scf.yield %q : i32
      }
      affine.store %r, %b[%i] : memref<256xi32>
    }
  }
  return
}

func.func @freed_table(%a: memref<1024xi8> {llvm.noalias}, %b: memref<1024xi8> {llvm.noalias}, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloc() : memref<4000000xi8>
  affine.for %i = 0 to 1024 {
    %x = affine.load %a[%i] : memref<1024xi8>
    affine.store %x, %t[%i] : memref<4000000xi8>
  }
  %none = arith.cmpi eq, %n, %c0 : index
  scf.if %none { memref.dealloc %t : memref<4000000xi8> }
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%i] : memref<1024xi8>
    %k = arith.index_castui %x : i8 to index
    %y = memref.load %t[%k] : memref<4000000xi8>
    memref.store %y, %b[%i] : memref<1024xi8>
  }
  return
}

func.func @freed_lanes(%a: memref<8xi32>, %n: index, %skip: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %t = memref.alloc() : memref<40000000xi32>
  %v = vector.load %a[%c0] : memref<8xi32>, vector<8xi32>
  vector.store %v, %t[%n] : memref<40000000xi32>, vector<8xi32>
  %none = arith.cmpi eq, %n, %c0 : index
  scf.if %none { memref.dealloc %t : memref<40000000xi32> }
  %m = vector.create_mask %n : vector<8xi1>
  %r = vector.maskedload %t[%c0], %m, %v : memref<40000000xi32>, vector<8xi1>, vector<8xi32> into vector<8xi32>
  %s = vector.reduction <add>, %r : vector<8xi32> into i32
  return %s : i32
}
