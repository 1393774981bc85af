// Each loop is reported at its line, in C's words.
// RUN: polyhex explain %s --target x86-64-v3 -DROWS=100 -I %S/Inputs --html %t.html | FileCheck %s
// RUN: FileCheck %s --check-prefix=PAGE < %t.html
// PAGE: for (int row = 0; row &lt; ROWS; row++)
// PAGE: >column<
#include "report.h"
#include <math.h>

// CHECK:      {{^}}sums
// CHECK-NEXT: explain.c:[[@LINE+7]]:3: for (int pass = 0; pass < 2; pass++)
// CHECK-NEXT:   missed  left to clang: line [[@LINE+9]] calls report
// CHECK-NEXT: explain.c:[[@LINE+6]]:5:   for (int column = 0; column < 256; column++)
// CHECK:        done    vectorized with
// CHECK:        fact    a test before it sees that its arrays do not overlap
// CHECK:      explain.c:[[@LINE+4]]:7:     for (int row = 0; row < ROWS; row++)
void sums(float *total, const float (*values)[256]) {
  for (int pass = 0; pass < 2; pass++) {
    for (int column = 0; column < 256; column++)
      for (int row = 0; row < ROWS; row++) total[column] += values[row][column];
    report(pass);
  }
}

void others(float *a, const int *index, volatile int *port, float **rows, int n) {
  // CHECK: left to clang: clang vectorizes it
  for (int i = 0; i < n; i++) a[i] += 1;
  // CHECK: left to clang: line [[@LINE+2]] calls sinf, which may set errno
  // CHECK-NEXT: try -fno-math-errno
  for (int i = 0; i < n; i++) a[i] = sinf(a[i]);
  // CHECK: left to clang: line [[@LINE+1]] has a subscript that depends on data or is not affine, in an array of unknown size
  for (int i = 0; i < n; i++) a[index[i]] = 0;
  // CHECK: left to clang: line [[@LINE+1]] has a volatile or atomic access
  while (n--) *port = 1;
  // CHECK: left to clang: line [[@LINE+1]] loads or stores a pointer that changes
  for (int i = 0; i < 999; i++) rows[i] = a;
  // CHECK: left to clang: line [[@LINE+1]] touches an array of unknown size only under a condition on data
  for (int i = 0; i < 999; i++) if (index[i]) a[i] = 1;
  // CHECK: left to clang: it is too short to repay a call
  for (int i = 0; i < 9; i++) a[i] = 2;
}
