// An alignment that is assumed in a branch or a loop holds only where that runs.
// RUN: polyhex run %s | FileCheck %s
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s
// RUN: polyhex check %s --target hexagon-v66 --function in_branch --rounds 2
// RUN: polyhex-opt %s --affine-to-poly --poly-to-scf | polyhex run - --target hexagon-v66 | FileCheck %s
// RUN: polyhex compile %s --target hexagon-v66 --emit asm | FileCheck %s --check-prefix=ASM
// RUN: polyhex-opt %s --drop-invariant-assumptions | FileCheck %s --check-prefix=DROPPED

!rows = memref<4x256xi8>

func.func @in_branch(%in: !rows {llvm.noalias}, %out: !rows {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c127 = arith.constant 127 : index
  %address = memref.extract_aligned_pointer_as_index %in : !rows -> index
  %low = arith.andi %address, %c127 : index
  %aligned = arith.cmpi eq, %low, %c0 : index
  affine.for %i = 0 to 4 {
    scf.if %aligned {
      %fast = memref.assume_alignment %in, 128 : !rows
      affine.for %j = 0 to 256 {
        %x = affine.load %fast[%i, %j] : !rows
        %y = arith.addi %x, %x : i8
        affine.store %y, %out[%i, %j] : !rows
      }
    } else {
      affine.for %j = 0 to 256 {
        %x = affine.load %in[%i, %j] : !rows
        %y = arith.addi %x, %x : i8
        affine.store %y, %out[%i, %j] : !rows
      }
    }
  }
  return
}

func.func @in_empty_loop(%in: !rows, %out: !rows, %aligned_rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %aligned_rows step %c1 {
    %fast = memref.assume_alignment %in, 128 : !rows
    %x = vector.load %fast[%i, %c0] : !rows, vector<128xi8>
    vector.store %x, %out[%i, %c0] : !rows, vector<128xi8>
  }
  scf.for %i = %aligned_rows to %c4 step %c1 {
    %x = vector.load %in[%i, %c0] : !rows, vector<128xi8>
    vector.store %x, %out[%i, %c0] : !rows, vector<128xi8>
  }
  return
}

// DROPPED-LABEL: @apart
// DROPPED-NOT: distinct_objects
// DROPPED: memref.copy %arg0, %arg1
func.func @apart(%in: !rows, %out: !rows, %times: index) {
  affine.for %i = 0 to %times {
    %from, %to = memref.distinct_objects %in, %out : !rows, !rows
    memref.copy %from, %to : !rows to !rows
  }
  return
}

// What is assumed of each row is still used.
// ASM-LABEL: each_row:
// ASM-NOT: vmemu
// ASM: vmem(
// ASM-NOT: vmemu
// ASM: .Lfunc_end
func.func @each_row(%image: memref<4x?xi8>) {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 4 {
    %row = memref.subview %image[%i, 0] [1, 128] [1, 1] : memref<4x?xi8> to memref<128xi8, strided<[1], offset: ?>>
    %fast = memref.assume_alignment %row, 128 : memref<128xi8, strided<[1], offset: ?>>
    %x = vector.load %fast[%c0] : memref<128xi8, strided<[1], offset: ?>>, vector<128xi8>
    %y = arith.addi %x, %x : vector<128xi8>
    vector.store %y, %fast[%c0] : memref<128xi8, strided<[1], offset: ?>>, vector<128xi8>
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bytes = memref.alloc() {alignment = 128} : memref<1152xi8>
  %out = memref.alloc() : !rows
  affine.for %i = 0 to 1152 {
    %x = arith.index_cast %i : index to i8
    affine.store %x, %bytes[%i] : memref<1152xi8>
  }
  %in = memref.view %bytes[%c1][] : memref<1152xi8> to !rows
  call @in_branch(%in, %out) : (!rows, !rows) -> ()
  %doubled = memref.load %out[%c1, %c1] : !rows
  // CHECK: 4
  vector.print %doubled : i8
  call @in_empty_loop(%in, %out, %c0) : (!rows, !rows, index) -> ()
  %copied = memref.load %out[%c1, %c1] : !rows
  // CHECK-NEXT: 2
  vector.print %copied : i8
  return
}
