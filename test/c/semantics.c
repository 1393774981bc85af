// C's corner cases give what clang -O0 gives, in kernels and past their guards.
// RUN: clang -O0 -march=native %s -lm -o %t.expected && %t.expected > %t.txt
// RUN: env POLYHEX_TAKE_ALL=1 polyhex cc -O2 -march=native %s -lm -o %t
// RUN: %t | diff - %t.txt
// RUN: llvm-nm %t | FileCheck %s --implicit-check-not=polyhex.roots --implicit-check-not=polyhex.counts
// CHECK: t polyhex.Locals.
// CHECK: t polyhex.filter.
// CHECK: t polyhex.image.
// CHECK: t polyhex.products.
// CHECK: t polyhex.shift.
// CHECK: t polyhex.wraps.
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define KERNEL __attribute__((noinline))

KERNEL void shift(int *to, const int *from, int n) {
  for (int i = 0; i < n; i++) to[i] = from[i] + 1;
}

KERNEL void wraps(int *to, unsigned first, unsigned n) {
  for (unsigned i = 0; i < n; i++) to[first + i] += i;
}

typedef struct { int width, height, *pixels; } picture;

// Its stores may change its own bounds.
KERNEL void image(const picture *p, int value) {
  for (int y = 0; y < p->height; y++)
    for (int x = 0; x < p->width; x++) p->pixels[y * p->width + x] = value;
}

// The row ends before the stride does, and the last one may end at a page that cannot be read.
KERNEL int filter(const uint8_t *in, int width, int height, int stride) {
  int sum = 0;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) sum += in[y * stride + x] > 9 && x + 1 < width ? in[y * stride + x + 1] : 1;
  return sum;
}

// Clang fuses this where the processor can.
KERNEL void products(float *c, const float *a, int n) {
  for (int i = 0; i < n; i++) c[i] = a[i] * a[i] - c[i];
}

KERNEL void roots(double *x, int n) {
  for (int i = 0; i < n; i++) x[i] = sqrt(x[i]);
}

KERNEL void counts(volatile int *flag, _Atomic int *total, int n) {
  for (int i = 0; i < n; i++) *flag = i;
  for (int i = 0; i < n; i++) *total += i;
}

// Two structs that could share a stack slot are both passed to the kernel, whose name has a label's `.L`.
KERNEL void Locals(int *to, int n) {
  for (int i = 0; i < n; i++) {
    { struct { int a[40], b[40]; } s; for (int k = 0; k < 40; k++) s.a[k] = i + k, s.b[k] = i * k; for (int k = 0; k < 40; k++) to[i] += s.a[k] ^ s.b[39 - k]; }
    { struct { int a[40], b[40]; } t; for (int k = 0; k < 40; k++) t.a[k] = i - k, t.b[k] = k * k; for (int k = 0; k < 40; k++) to[i] += t.a[k] & t.b[39 - k]; }
  }
}

// Each of these arrays is allocated longer than it is declared.
struct __attribute__((aligned(32))) padded { int n, t[4]; };
struct only { int t[4]; };
union either { int t[4]; char bytes[16]; };
static _Alignas(32) int pool[300];

KERNEL void longer(int *restrict to, struct padded *p, struct only *o, union either *e, const uint8_t *at) {
  for (int i = 0; i < 99; i++) to[i] = p->t[at[i]];
  puts("");
  for (int i = 0; i < 99; i++) to[100 + i] = o->t[at[i]];
  puts("");
  for (int i = 0; i < 99; i++) to[200 + i] = e->t[at[i]];
  puts("");
  for (int i = 0; i < 99; i++) to[300 + i] = ((struct only *)pool)->t[at[i]] + pool[0];
}

static int data[400];

static void show(void) {
  unsigned digest = 0;
  for (int i = 0; i < 400; i++) digest = digest * 31 + data[i];
  printf("%u\n", digest);
}

int main(void) {
  shift(data + 200, data, 200), show();
  shift(data + 1, data, 300), show();
  shift(0, 0, -5);
  Locals(data, 300), show();
  wraps(data, 3, 300), show();

  // The last subscripts wrap round to the array's start.
  int *huge = mmap(0, 1ul << 34, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (huge != MAP_FAILED) wraps(huge, -100u, 200), printf("%d %d\n", huge[99], huge[-1u]);

  picture whole = {20, 20, data}, own = {50, 50, &own.width}, empty = {5, 0, 0};
  image(&whole, 7), show();
  image(&own, 1), printf("%d %d\n", own.width, own.height);
  image(&empty, 1);

  long page = sysconf(_SC_PAGESIZE);
  uint8_t *pages = mmap(0, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < page; i++) pages[i] = i * 7;
  mprotect(pages + page, page, PROT_NONE);
  for (int width = 1; width < 100; width += 7) printf("%d\n", filter(pages + page - 9 * 128 - width, width, 10, 128));

  for (int i = 0; i < 300; i++) pool[i] = i;
  longer(data, (void *)pool, (void *)pool, (void *)pool, pages), show();

  float a[99], c[99];
  for (int i = 0; i < 99; i++) a[i] = 1.0f / (i + 3), c[i] = a[i] * a[i];
  products(c, a, 99);
  for (int i = 0; i < 99; i++) printf("%a\n", c[i]);

  double x[64] = {[40] = -1};
  errno = 0, roots(x, 64), printf("%d\n", errno == EDOM);

  int flag;
  _Atomic int total = 0;
  counts(&flag, &total, 100), printf("%d %d\n", flag, total);
}
