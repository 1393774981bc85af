// The buffers of scopes that follow each other, and of the iterations of a loop, do not add up.
// RUN: ulimit -s 8192
// RUN: polyhex run %s | FileCheck %s --match-full-lines
// RUN: polyhex run %s -O0 | FileCheck %s --match-full-lines
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s --match-full-lines

memref.global @calls : memref<i32> = dense<0>

func.func @touch(%any: memref<*xi8>) attributes {no_inline} {
  %m = memref.cast %any : memref<*xi8> to memref<?xi8>
  %calls = memref.get_global @calls : memref<i32>
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i8
  // An atomic update keeps LLVM from dropping the buffer.
  memref.store %one, %m[%c0] : memref<?xi8>
  %old = memref.atomic_rmw addi %one, %m[%c0] : (i8, memref<?xi8>) -> i8
  %step = arith.extui %old : i8 to i32
  %n = memref.load %calls[] : memref<i32>
  %next = arith.addi %n, %step : i32
  memref.store %next, %calls[] : memref<i32>
  return
}

func.func @scopes(%size: index) attributes {no_inline} {
  memref.alloca_scope {
    %a = memref.alloca() : memref<3000000xi8>
    %any = memref.cast %a : memref<3000000xi8> to memref<*xi8>
    func.call @touch(%any) : (memref<*xi8>) -> ()
  }
  memref.alloca_scope {
    %a = memref.alloca() : memref<3000000xi8>
    %any = memref.cast %a : memref<3000000xi8> to memref<*xi8>
    func.call @touch(%any) : (memref<*xi8>) -> ()
  }
  affine.for %i = 0 to 2 {
    %a = memref.alloca() : memref<3000000xi8>
    %any = memref.cast %a : memref<3000000xi8> to memref<*xi8>
    func.call @touch(%any) : (memref<*xi8>) -> ()
  }
  affine.for %i = 0 to 2 {
    %a = memref.alloca() : memref<3000000xi8>
    %any = memref.cast %a : memref<3000000xi8> to memref<*xi8>
    func.call @touch(%any) : (memref<*xi8>) -> ()
  }
  affine.for %i = 0 to 300000 {
    %a = memref.alloca(%size) : memref<?xi8>
    %any = memref.cast %a : memref<?xi8> to memref<*xi8>
    func.call @touch(%any) : (memref<*xi8>) -> ()
  }
  return
}

func.func @main() {
  %size = arith.constant 100 : index
  call @scopes(%size) : (index) -> ()
  %calls = memref.get_global @calls : memref<i32>
  %n = memref.load %calls[] : memref<i32>
  // CHECK: 300006
  vector.print %n : i32
  return
}
