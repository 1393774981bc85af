// The scheduler's script for a nest with unrolled stages names their copies.
// RUN: polyhex explain %s --target hexagon-v66 --script | grep -v '^//' > %t.pragma && grep -q 'scop 0' %t.pragma
// RUN: sed '/^  \/\/ Here/r %t.pragma' %s > %t.c && polyhex check %t.c --target hexagon-v66 --rounds 1 | FileCheck %s
// CHECK: stages: ok
void stages(short (*restrict a)[256]) {
  // Here
  for (int row = 0; row < 4; row++)
    for (int span = 128; span > 32; span /= 2)
      for (int j = 0; j < span; j++) a[row][j] += a[row][j + span];
}
