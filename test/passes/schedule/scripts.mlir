// RUN: polyhex explain %s --script --target x86-64-v3 --threads 2 | FileCheck %s

// RUN: polyhex-opt %s --affine-to-poly -o %t
// DEFINE: %{tiled} = strip-mine j=16; strip-mine k=8; strip-mine i=2; strip-mine j=4; \
// DEFINE:   interchange j.tile k.tile i.tile j.tile.1 i j k
// RUN: for script in 'scop 1' 'microkernel i j k' '%{tiled}; microkernel k j i' '%{tiled}; pack k.tile S0.load2' \
// RUN:     '%{tiled}; microkernel i j k; pack k.tile S0.load3' '%{tiled}; microkernel i j k; pack k.tile S0.load9' \
// RUN:     '%{tiled}; microkernel i j k; reverse j.tile' '%{tiled}; vectorize j.tile; microkernel i j k' \
// RUN:     '%{tiled}; reverse k.tile; microkernel i j k' 'remap i S0=[i * j]' 'embed i j S0=[i]' 'jam i' \
// RUN:     'window S0.store1' 'pivot k S0.load1'; do \
// RUN:   not polyhex-opt %t --poly-transform="function=product script='$script'"; done 2>&1 \
// RUN:   | grep error: | FileCheck %s --check-prefix PRODUCT
// PRODUCT:      in 'scop 1': the scops here are numbered from 0 to 0
// PRODUCT-NEXT: 'i' is not inside a loop over its tiles
// PRODUCT-NEXT: no statement updates an element that 'k' and 'j' choose
// PRODUCT-NEXT: 'S0.load2' is in no microkernel
// PRODUCT-NEXT: 'S0.load3' is not in an operand
// PRODUCT-NEXT: this scop has no access 'S0.load9'
// PRODUCT-NEXT: in 'reverse j.tile': this must come before the 'microkernel' that relies on 'j.tile'
// PRODUCT-NEXT: 'j.tile' is vectorized already
// PRODUCT-NEXT: these tiles would break a dependence
// PRODUCT-NEXT: 'i * j' is not a sum of numbers and multiples of i, j, k
// PRODUCT-NEXT: 'S0' needs one value for each loop
// PRODUCT-NEXT: 'i' is not inside a loop over its tiles
// PRODUCT-NEXT: the array of 'S0.store1' is seen outside this scop
// PRODUCT-NEXT: the statement does not write the array of 'S0.load1'

// DEFINE: %{fused} = fuse i i1; shift i S1=2
// RUN: for script in 'window S0.store1 i=4' '%{fused}; window S0.store1 i=2' '%{fused}; overlap i=8' \
// RUN:     '%{fused}; parallel i; window S0.store1 i=4' '%{fused}; strip-mine i=8; window S0.store1 i=4' \
// RUN:     '%{fused}; window S0.store1 i=4; shift i S1=5' '%{fused}; fission i S0 / S0' 'reorder S1 S0' \
// RUN:     'version i S0 i=5'; do \
// RUN:   not polyhex-opt %t --poly-transform="function=stages script='$script'"; done 2>&1 \
// RUN:   | grep error: | FileCheck %s --check-prefix STAGES
// STAGES:      S1 also runs outside 'i'
// STAGES-NEXT: 3 rows are in use together
// STAGES-NEXT: S0 would run twice
// STAGES-NEXT: the iterations of 'i' run at once
// STAGES-NEXT: several runs of the loop use one element
// STAGES-NEXT: this must come before the 'window'
// STAGES-NEXT: name each statement of 'i' once: S0, S1
// STAGES-NEXT: a sequence runs it backwards
// STAGES-NEXT: these sizes do not depend on the parameters

// CHECK:      // @product
// CHECK-NEXT: poly.script = [
// CHECK-NEXT:   "scop 0 # line [[@LINE+11]]",
// CHECK-NEXT:   "version i S0 i=
// CHECK:        "interchange j.tile k.tile i.tile j.tile.1 i j k",
// CHECK:        "microkernel i j k",
// CHECK-NEXT:   "pack i.tile S0.load1",
// CHECK-NEXT:   "pack k.tile S0.load2",
func.func @product(%C: memref<?x?xi32> {llvm.noalias}, %A: memref<?x?xi32> {llvm.noalias},
                   %B: memref<?x?xi32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %C, %c0 : memref<?x?xi32>

  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      affine.for %k = 0 to %n {
        %a = affine.load %A[%k, %i] : memref<?x?xi32>
        %b = affine.load %B[%k, %j] : memref<?x?xi32>
        %c = affine.load %C[%i, %j] : memref<?x?xi32>
        %p = arith.muli %a, %b : i32
        %s = arith.addi %c, %p : i32
        affine.store %s, %C[%i, %j] : memref<?x?xi32>
      }
    }
  }
  return
}

// CHECK-LABEL: // @substitute
// CHECK: "embed i j k S0=[i, j, k] S1=[i, j, i]",
// CHECK: "microkernel i j k",
func.func @substitute(%X: memref<61x43xi32> {llvm.noalias}, %L: memref<61x61xi32> {llvm.noalias}) {
  affine.for %i = 0 to 61 {
    affine.for %j = 0 to 43 {
      affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
        %l = affine.load %L[%i, %k] : memref<61x61xi32>
        %above = affine.load %X[%k, %j] : memref<61x43xi32>
        %x = affine.load %X[%i, %j] : memref<61x43xi32>
        %p = arith.muli %l, %above : i32
        %s = arith.subi %x, %p : i32
        affine.store %s, %X[%i, %j] : memref<61x43xi32>
      }
      %x = affine.load %X[%i, %j] : memref<61x43xi32>
      %d = affine.load %L[%i, %i] : memref<61x61xi32>
      %y = arith.xori %x, %d : i32
      affine.store %y, %X[%i, %j] : memref<61x43xi32>
    }
  }
  return
}

// CHECK-LABEL: // @stages
// CHECK:      "fuse i i1",
// CHECK-NEXT: "shift i S1=2",
// CHECK:      "window S0.store1 i=4",
// CHECK-NEXT: "overlap i={{[0-9]+}}"
func.func @stages(%out: memref<198x300xi32> {llvm.noalias}, %in: memref<200x300xi32> {llvm.noalias}) {
  %t = memref.alloc() : memref<200x300xi32>
  affine.for %y = 0 to 200 {
    affine.for %x = 0 to 300 {
      %v = affine.load %in[%y, %x] : memref<200x300xi32>
      %w = arith.muli %v, %v : i32
      affine.store %w, %t[%y, %x] : memref<200x300xi32>
    }
  }
  affine.for %y = 0 to 198 {
    affine.for %x = 0 to 300 {
      %a = affine.load %t[%y, %x] : memref<200x300xi32>
      %b = affine.load %t[%y + 2, %x] : memref<200x300xi32>
      %d = arith.subi %a, %b : i32
      affine.store %d, %out[%y, %x] : memref<198x300xi32>
    }
  }
  memref.dealloc %t : memref<200x300xi32>
  return
}

// The second nest needs the first one's result as a bound, and so is a scop of its own.
// CHECK-LABEL: // @two_scops
// CHECK:      "scop 0
// CHECK-NEXT: "interchange j i"
// CHECK-NEXT: "scop 1
// CHECK:      "vectorize j1=
func.func @two_scops(%A: memref<40x50xi32> {llvm.noalias}, %sums: memref<50xi32> {llvm.noalias}) {
  affine.for %x = 0 to 50 {
    affine.for %y = 0 to 40 {
      %a = affine.load %A[%y, %x] : memref<40x50xi32>
      %all = affine.load %sums[0] : memref<50xi32>
      %s = arith.addi %all, %a : i32
      affine.store %s, %sums[0] : memref<50xi32>
    }
  }
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c31 = arith.constant 31 : i32
  %all = memref.load %sums[%c0] : memref<50xi32>
  %low = arith.andi %all, %c31 : i32
  %rows = arith.index_cast %low : i32 to index
  scf.for %y = %c0 to %rows step %c1 {
    affine.for %x = 0 to 50 {
      %a = memref.load %A[%y, %x] : memref<40x50xi32>
      %own = affine.load %sums[%x] : memref<50xi32>
      %s = arith.addi %own, %a : i32
      affine.store %s, %sums[%x] : memref<50xi32>
    }
  }
  return
}
