// `pack-factor` on any target, by scripts that the scheduler would not write.
// RUN: polyhex-opt %s --affine-to-poly -o %t
// RUN: polyhex-opt %t --poly-transform="function=product script='pack-factor i S0.load2 unsigned j=32'" \
// RUN:   | FileCheck %s
// RUN: for script in 'pack-factor i S0.load2 unsigned j=32' 'pack-factor j S0.load2 j=8' \
// RUN:     'strip-mine j=8; interchange j.tile i; parallel j.tile; pack-factor i S0.load2 j=8' \
// RUN:     'parallel i; pack-factor i S0.load2 unsigned j=4' 'interchange j i; pack-factor j S0.load1 i=4'; do \
// RUN:   polyhex-opt %t --poly-transform="function=product script='$script'" -o %t.mlir && \
// RUN:   polyhex check %t.mlir --against %s --function product --threads 2 --size 19 --rounds 3 || exit 1; done

// RUN: for script in 'pack-factor i S0.load2' 'pack-factor i S0.load2 wide j=32' 'pack-factor i S0.load1 j=32' \
// RUN:     'pack-factor j S0.load1 i=32' 'interchange k j; pack-factor i S0.load2 j=32' \
// RUN:     'pack-factor i S0.load2 j=32; pack-factor i S0.load2 j=32' 'pack-factor i S0.load2 j=32; reverse k'; do \
// RUN:   not polyhex-opt %t --poly-transform="function=product script='$script'"; done 2>&1 \
// RUN:   | grep error: | FileCheck %s --check-prefix REFUSED
// RUN: not polyhex-opt %t --poly-transform="function=updated script='pack-factor i S0.load2 j=32'" 2>&1 \
// RUN:   | FileCheck %s --check-prefix UPDATED

// REFUSED-COUNT-2: write 'pack-factor LOOP LOAD [unsigned|signed|pairs] COLUMN=LANES'
// REFUSED-NEXT: only the factors with 'S0.load1' vary with 'j'
// REFUSED-NEXT: 'i' must be 'j' or inside it
// REFUSED-NEXT: inside 'j', S0 must be alone in loops that add to one element
// REFUSED-NEXT: S0 is packed already
// REFUSED-NEXT: this must come before the 'pack-factor' that relies on 'k'
// UPDATED: 'i' writes an array that a factor reads

// CHECK-LABEL: @product
// CHECK: domain "{ S0_pack[
// CHECK: arith.xori
// CHECK: domain "{ S0_pack_rest[
// CHECK: domain "{ S0_columns[
// CHECK: domain "{ S0_row[
// CHECK: domain "{ S0_dot[
// CHECK-COUNT-4: arith.muli
// CHECK: domain "{ S0_dot_rest[
func.func @product(%a: memref<?x?xi8>, %b: memref<?x?xi8>, %c: memref<?x?xi32>, %za: i32, %zb: i32, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      affine.for %k = 1 to %n {
        %x = affine.load %a[%i, %k] : memref<?x?xi8>
        %y = affine.load %b[%j, %k] : memref<?x?xi8>
        %old = affine.load %c[%i, %j] : memref<?x?xi32>
        %wide_x = arith.extui %x : i8 to i32
        %wide_y = arith.extsi %y : i8 to i32
        %left = arith.subi %wide_x, %za : i32
        %right = arith.addi %zb, %wide_y : i32
        %term = arith.muli %right, %left : i32
        %new = arith.addi %term, %old : i32
        affine.store %new, %c[%i, %j] : memref<?x?xi32>
      }
    }
  }
  return
}

func.func @updated(%a: memref<16x16xi8>, %b: memref<16x16xi8>, %c: memref<16x16xi32>) {
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 16 {
      affine.for %k = 0 to 16 {
        %x = affine.load %a[%i, %k] : memref<16x16xi8>
        %y = affine.load %b[%j, %k] : memref<16x16xi8>
        %old = affine.load %c[%i, %j] : memref<16x16xi32>
        %wide_x = arith.extsi %x : i8 to i32
        %wide_y = arith.extsi %y : i8 to i32
        %term = arith.muli %wide_x, %wide_y : i32
        %new = arith.addi %old, %term : i32
        affine.store %new, %c[%i, %j] : memref<16x16xi32>
      }
    }
    %first = affine.load %a[%i, 0] : memref<16x16xi8>
    affine.store %first, %b[%i, %i] : memref<16x16xi8>
  }
  return
}
