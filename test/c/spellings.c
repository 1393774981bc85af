// Each way to write a nest is raised, and gives the bytes of clang -O0.
// RUN: env POLYHEX_TAKE_ALL=1 polyhex compile %s --target x86-64-v2 --emit mlir | FileCheck %s
// RUN: env POLYHEX_TAKE_ALL=1 polyhex check %s --size 21 --rounds 2
// CHECK-NOT: left to clang
#include <math.h>
#include <stddef.h>
#include <stdint.h>

// CHECK-LABEL: @polyhex.vla.
// CHECK: memref.load {{.*}} : memref<?x?xf32>
void vla(int n, int m, float out[n][m], const float in[m][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) out[i][j] = in[j][i];
}

// Only what is touched is passed: the last row is shorter than the stride.
// CHECK-LABEL: @polyhex.flat.
// CHECK: reinterpret_cast {{.*}} memref<?xi8> to memref<?x?xi8, strided<[?, 1]>>
void flat(uint8_t *out, const uint8_t *in, size_t width, unsigned height, unsigned stride) {
  for (unsigned y = 0; y < height; y++)
    for (size_t x = 0; x + 1 < width; x++) out[y * stride + x] = (in[y * stride + x] + in[y * stride + x + 1]) / 2;
}

// CHECK-LABEL: @polyhex.walking.
// CHECK: scf.for
// CHECK-NOT: iter_args
// CHECK: memref.store {{.*}} : memref<?x?xi16
int16_t walking(int16_t *to, const int16_t *from, int rows, int columns, int gap) {
  do {
    for (const int16_t *end = from + columns; from != end;) *to++ = -*from++;
    to += gap;
  } while (--rows);
  return from[-1];
}

typedef struct { uint8_t r, g, b; } pixel;
static inline int clamp(int value, int low, int high) { return value < low ? low : value > high ? high : value; }

// CHECK-LABEL: memref.global {{.*}} memref<3xi32> = dense<"0x010000000200000001000000">
// CHECK: @polyhex.helpers.
// CHECK-DAG: arith.minsi {{.*}} : index
// CHECK-DAG: arith.maxsi {{.*}} : index
void helpers(uint8_t *restrict gray, const pixel *restrict in, int width) {
  const int taps[] = {1, 2, 1};
  for (int x = 0; x < width; x++) {
    int sum = 0;
    for (int k = 0; k < 3; k++) sum += taps[k] * in[clamp(x + k - 1, 0, width - 1)].g;
    gray[x] = sum >> 2;
  }
}

// A local array that only the nests use is the kernel's own.
// CHECK-LABEL: @polyhex.stages.
// CHECK: memref.alloca() : memref<32xf64>
// CHECK: math.sqrt
double stages(const double *in) {
  double squares[32], most = 0;
  for (int i = 0; i < 32; i++) squares[i] = sqrt(in[i] * in[i]);
  for (int i = 31; i >= 0; i--) most = squares[i] > most ? squares[i] : most;
  return most;
}

int32_t table[40][40];

// CHECK-LABEL: @polyhex.exits.
// CHECK: scf.while
// CHECK: memref<40x40xi32>
int exits(const int8_t *keys) {
  int found = 0;
  for (int i = 0; i < 40; i++) {
    if (keys[i] < 0) continue;
    for (int j = i; j < 40; j++) {
      if (keys[i] == j) break;
      found += table[i][j] = i ^ j;
    }
  }
  return found;
}

// CHECK-LABEL: @polyhex.lookup.
// CHECK-SAME: memref<100xi8>
void lookup(uint8_t *out, const uint8_t *in, const uint8_t (*curve)[100], int n) {
  for (int i = 0; i < n; i++) out[i] = (*curve)[in[i] % 100 * (in[i] != 7)];
}

// What follows a branch is written once.
// CHECK-LABEL: @polyhex.branches.
// CHECK-COUNT-4: memref.store
// CHECK-NOT: memref.store
// CHECK: return
void branches(short (*restrict a)[4], int n) {
  for (int i = 0; i < n; i++) {
    if (a[i][0] > 0) a[i][1] = 1;
    if (a[i][1] > 0) a[i][2] = 2;
    if (a[i][2] > 0) a[i][3] = 3;
    a[i][0] = 4;
  }
}
