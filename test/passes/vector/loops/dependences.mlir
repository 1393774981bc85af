// What the dependence test allows, and what the remarks say of the rest.
// RUN: polyhex-opt %s --affine-to-scf --vectorize-loops=target=x86-64-v4 --remarks-filter=polyhex \
// RUN:   -o /dev/null 2>&1 | FileCheck %s
// RUN: polyhex check %s
// RUN: polyhex check %s --target hexagon-v66

// CHECK: :[[@LINE+2]]:3: {{.*}}vectorized with 16 lanes
func.func @reads_ahead(%a: memref<400xi32>) {
  affine.for %i = 0 to 300 {
    %v = affine.load %a[%i + 1] : memref<400xi32>
    %w = arith.muli %v, %v : i32
    affine.store %w, %a[%i] : memref<400xi32>
  }
  return
}

// CHECK: :[[@LINE+2]]:3: {{.*}}not vectorized: an iteration may use memory that a nearby one writes
func.func @reads_behind(%a: memref<400xi32>) {
  affine.for %i = 0 to 300 {
    %v = affine.load %a[%i] : memref<400xi32>
    %w = arith.muli %v, %v : i32
    affine.store %w, %a[%i + 1] : memref<400xi32>
  }
  return
}

// CHECK: :[[@LINE+2]]:3: {{.*}}vectorized with 8 lanes
func.func @distance_of_twelve(%a: memref<400xi32>) {
  affine.for %i = 0 to 300 {
    %v = affine.load %a[%i] : memref<400xi32>
    %w = arith.muli %v, %v : i32
    affine.store %w, %a[%i + 12] : memref<400xi32>
  }
  return
}

// CHECK: :[[@LINE+2]]:3: {{.*}}vectorized with 16 lanes
func.func @odd_from_even(%a: memref<400xi32>) {
  affine.for %i = 0 to 190 {
    %v = affine.load %a[2 * %i] : memref<400xi32>
    %w = arith.muli %v, %v : i32
    affine.store %w, %a[2 * %i + 3] : memref<400xi32>
  }
  return
}

// CHECK: :[[@LINE+2]]:3: {{.*}}not vectorized: two memrefs may overlap
func.func @may_overlap(%a: memref<400xi32>, %b: memref<400xi32>) {
  affine.for %i = 0 to 300 {
    %v = affine.load %a[%i] : memref<400xi32>
    %w = arith.muli %v, %v : i32
    affine.store %w, %b[%i] : memref<400xi32>
  }
  return
}

// Each row needs the one above, further right, so lanes may not run down the rows together.
func.func @wavefront(%a: memref<40x300xi32>) {
  affine.for %y = 1 to 40 {
    // CHECK: :[[@LINE+1]]:5: {{.*}}vectorized with 16 lanes
    affine.for %x = 0 to 299 {
      %v = affine.load %a[%y - 1, %x + 1] : memref<40x300xi32>
      %w = arith.muli %v, %v : i32
      affine.store %w, %a[%y, %x] : memref<40x300xi32>
    }
  }
  return
}

// CHECK: :[[@LINE+2]]:10: {{.*}}vectorized with 16 lanes
func.func @prefix_sum(%a: memref<400xi32>, %start: i32) {
  %sum = affine.for %i = 0 to 400 iter_args(%partial = %start) -> i32 {
    %v = affine.load %a[%i] : memref<400xi32>
    %next = arith.addi %partial, %v : i32
    affine.store %next, %a[%i] : memref<400xi32>
    affine.yield %next : i32
  }
  return
}

// CHECK: :[[@LINE+2]]:11: {{.*}}vectorized with 16 lanes
func.func @horner(%a: memref<400xi32>, %x: i32) -> i32 {
  %last = affine.for %i = 0 to 400 iter_args(%partial = %x) -> i32 {
    %v = affine.load %a[%i] : memref<400xi32>
    %scaled = arith.muli %partial, %x : i32
    %next = arith.addi %scaled, %v : i32
    affine.yield %next : i32
  }
  return %last : i32
}
