// Subscripts that are not affine as they stand. Each nest is raised, and gives what clang -O0 gives.
// RUN: env POLYHEX_TAKE_ALL=1 polyhex compile %s -DKERNELS_ONLY --target hexagon-v66 --emit mlir | FileCheck %s
// RUN: polyhex run %s -O0 > %t.expected
// RUN: env POLYHEX_TAKE_ALL=1 polyhex run %s | diff %t.expected -
// RUN: env POLYHEX_TAKE_ALL=1 polyhex run %s --target hexagon-v66 | diff %t.expected -
// RUN: polyhex explain %s -DKERNELS_ONLY --target hexagon-v66 | FileCheck %s --check-prefix=EXPLAIN
#define KERNEL __attribute__((noinline)) void

// The source may not read every entry of this table, so the guard must not either.
// CHECK: subscripts.c:[[@LINE+2]]:3: left to clang: {{.*}} unknown size
KERNEL some_rows(short *out, const short *in, const int *rows, int h, int w) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) out[y * w + x] = out[y * w + x] & 1 ? in[rows[y] * w] : 0;
}

// CHECK-LABEL: @polyhex.resize.
// CHECK-COUNT-2: scf.for
KERNEL resize(short *out, const short *in, const int *rows, const unsigned short *columns, int h, int w, int stride) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) out[y * w + x] = in[rows[y] * stride + columns[x]] + in[rows[y] * stride + columns[x] + 1];
}

// CHECK-LABEL: @polyhex.stages.
// CHECK-COUNT-6: scf.for
// EXPLAIN: for (int span = 32; span > 4; span /= 2)
// EXPLAIN-NEXT: unrolled, so that each stage has a constant span
KERNEL stages(short *a) {
  for (int span = 32; span > 4; span /= 2)
    for (int group = 0; group < 256; group += 2 * span)
      for (int j = group; j < group + span; j++) {
        short top = a[j], bottom = a[j + span];
        a[j] = top + bottom, a[j + span] = top - bottom;
      }
}

// CHECK-LABEL: @polyhex.pairs.
// CHECK-NOT: memref<?x?x?x
// EXPLAIN: has a version for a step of 2
KERNEL pairs(short *out, const short *in, int h, int w, int stride, int step) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) out[y * w + x] = in[y * stride + x * step];
}

// Both ends of a row are in that row.
// CHECK-LABEL: @polyhex.mirror.
// CHECK: memref.load %[[IMAGE:.*]][%[[Y:.*]], %{{.*}}]
// CHECK: memref.store %{{.*}}, %[[IMAGE]][%[[Y]], %{{.*}}]
KERNEL mirror(short *image, int h, int w) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w / 2; x++) image[y * w + x] = image[y * w + (w - 1 - x)];
}

// CHECK-LABEL: @polyhex.pitched.
// CHECK: memref.store {{.*}} : memref<?x?xi16
KERNEL pitched(char *image, int h, int w, int pitch) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) ((short *)(image + y * pitch))[x] += x;
}

// A struct is copied, and an array cleared, field by field.
// CHECK-LABEL: @polyhex.fields.
// CHECK-COUNT-3: memref.store {{.*}} : memref<{{.*}}xi16
typedef struct { short r, g, b; } pixel;
KERNEL fields(pixel *out, const pixel *in, int n) {
  for (int i = 0; i < n; i++) {
    short sums[2] = {0};
    pixel own = in[n - 1 - i];
    sums[1] += own.r, own.g = sums[0] + sums[1];
    out[i] = own;
  }
}

#ifndef KERNELS_ONLY
int putchar(int);
short in[64 * 64], out[40 * 40];
int rows[40];
unsigned short columns[40];

__attribute__((optnone, noinline)) static void print(void) {
  unsigned digest = 0;
  for (int i = 0; i < 40 * 40; i++) digest = digest * 31 + out[i];
  for (; digest; digest /= 10) putchar('0' + digest % 10);
  putchar('\n');
}

__attribute__((optnone, noinline)) int main(void) {
  for (int i = 0; i < 64 * 64; i++) in[i] = i * 77;
  for (int i = 0; i < 40; i++) rows[i] = i * 7 % 40 - 3, columns[i] = 9 + i * 11 % 50;
  resize(out, in + 3 * 64, rows, columns, 40, 40, 64), print();
  some_rows(out, in + 3 * 64, rows, 40, 40), print();
  stages(out), print();
  for (int step = 1; step < 7; step++) pairs(out, in, 12, 40, 256, step), print();
  mirror(out, 40, 39), print();
  pitched((char *)out, 30, 33, 70), print();
  fields((pixel *)out, (pixel *)in, 500), print();
  // The result overlaps the source.
  resize(out + 3 * 40, out + 3 * 40, rows, columns, 20, 20, 8), print();
  return 0;
}
#endif
