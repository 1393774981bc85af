// On CPUs, neither the order nor the direction of the source's loops changes the vector code.
// RUN: polyhex explain %s --target x86-64-v3 | FileCheck %s --implicit-check-not='register tiles'
// RUN: polyhex check %s --rounds 2
// RUN: polyhex check %s --rounds 2 --target hexagon-v66

// The sums stay in registers, so the results are never loaded.
// CHECK-LABEL: @taps_outermost
// CHECK: its sums stay in registers
// CHECK-NOT: xi32>:{{.*}}load
func.func @taps_outermost(%in: memref<8x260xi16> {llvm.noalias}, %taps: memref<5xi16> {llvm.noalias},
                          %out: memref<8x256xi32> {llvm.noalias}) {
  %zero = arith.constant 0 : i32
  affine.for %y = 0 to 8 {
    affine.for %x = 0 to 256 {
      affine.store %zero, %out[%y, %x] : memref<8x256xi32>
    }
  }
  affine.for %k = 0 to 5 {
    affine.for %y = 0 to 8 {
      affine.for %x = 0 to 256 {
        %sample = affine.load %in[%y, %x + %k] : memref<8x260xi16>
        %tap = affine.load %taps[%k] : memref<5xi16>
        %a = arith.extsi %sample : i16 to i32
        %b = arith.extsi %tap : i16 to i32
        %product = arith.muli %a, %b : i32
        %old = affine.load %out[%y, %x] : memref<8x256xi32>
        %new = arith.addi %old, %product : i32
        affine.store %new, %out[%y, %x] : memref<8x256xi32>
      }
    }
  }
  return
}

// CHECK-LABEL: @last_column_first
// CHECK: vectorized
// CHECK-NOT: shuffle
func.func @last_column_first(%in: memref<32x256xi8> {llvm.noalias}, %out: memref<256xi32> {llvm.noalias}) {
  %zero = arith.constant 0 : i32
  affine.for %x = 0 to 256 {
    %sum = affine.for %y = 0 to 32 iter_args(%old = %zero) -> i32 {
      %byte = affine.load %in[%y, 255 - %x] : memref<32x256xi8>
      %wide = arith.extui %byte : i8 to i32
      %new = arith.addi %old, %wide : i32
      affine.yield %new : i32
    }
    affine.store %sum, %out[255 - %x] : memref<256xi32>
  }
  return
}
