// RUN: polyhex-opt %s --check-contract=stage=normalize -o /dev/null
// RUN: not polyhex-opt %s --check-contract=stage=polyhedral 2>&1 | FileCheck %s --check-prefix=AFFINE
// RUN: polyhex-opt %s --affine-to-scf --check-contract=stage=vector -o /dev/null
// RUN: not polyhex-opt %s --polyhex-configure=target=hexagon-v66 --affine-to-scf --check-contract=stage=vector 2>&1 \
// RUN:   | FileCheck %s --check-prefix=MASKED
// RUN: not polyhex-opt %s --check-contract=stage=last 2>&1 | FileCheck %s --check-prefix=TYPO

// TYPO: there is no stage 'last'
func.func @f(%m: memref<64xi32>, %mask: vector<32xi1>, %v: vector<32xi32>) {
  // AFFINE: [[#@LINE+1]]:3: error: 'affine.for' op is left after the polyhedral stage
  affine.for %i = 0 to 64 step 32 {
    // MASKED: [[#@LINE+1]]:5: error: 'vector.maskedstore' op is left after the vector stage
    vector.maskedstore %m[%i], %mask, %v : memref<64xi32>, vector<32xi1>, vector<32xi32>
  }
  return
}
