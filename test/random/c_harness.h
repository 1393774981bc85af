// What the random C programs share. It needs no C library but `putchar`.
//
// Each kernel exists twice. The traced copy runs first, on large arrays, and shows which bytes the
// source touches. The real one then gets just those bytes, next to a page that cannot be read.
#include <stddef.h>
#include <stdint.h>

int putchar(int);

enum { ARRAYS = 4, HALF = 1 << 18, PAGE = 1 << 16, MARGIN = 256, PERIOD = 4 * 1009 };

typedef struct { uint8_t r, g, b; } pixel;
typedef struct { float re, im; } complex_float;
typedef struct { int n, m, stride, step; } sizes;

static inline int clamp(int value, int low, int high) { return value < low ? low : value > high ? high : value; }
static inline int least(int a, int b) { return a < b ? a : b; }
static inline double magnitude(double value) { return __builtin_fabs(value); }
static inline int to_int(double value) { return value > -1e9 && value < 1e9 ? (int)value : 0; }

static _Alignas(128) unsigned char large[ARRAYS][2 * HALF];
static _Alignas(PAGE) unsigned char fenced[ARRAYS][2 * HALF + 2 * PAGE];
static size_t first[ARRAYS], end[ARRAYS];
static uint32_t digest;
static volatile int hidden_zero;
int32_t picks[80], *hidden_picks;
uint16_t short_picks[80];

#define PLAIN __attribute__((noinline, optnone))

PLAIN static void *touch(const void *address, size_t bytes) {
  size_t at = (uintptr_t)address - (uintptr_t)large, array = at / sizeof large[0];
  if (array < ARRAYS) {
    at %= sizeof large[0];
    if (at < first[array]) first[array] = at;
    if (at + bytes > end[array]) end[array] = at + bytes;
  }
  return (void *)address;
}

#define TRACED(place) (*(__typeof__(&(place)))touch(&(place), sizeof(place)))

PLAIN static void forbid(void *page) {
#ifdef __hexagon__
  register uintptr_t r0 __asm__("r0") = (uintptr_t)page, r1 __asm__("r1") = PAGE, r2 __asm__("r2") = 0;
  register int mprotect __asm__("r6") = 226;
  __asm__ volatile("trap0(#1)" : "+r"(r0) : "r"(r1), "r"(r2), "r"(mprotect) : "memory");
#else
  int mprotect(void *, size_t, int);
  mprotect(page, PAGE, 0);
#endif
}

// The second is small and finite as floats of either size.
static unsigned char patterns[2][PERIOD];

// It copies, since byte by byte it would take most of a run's time under QEMU.
PLAIN static void fill(unsigned char *to, size_t from, size_t until, int seed, int is_float) {
  for (size_t count; from < until; from += count, to += count) {
    size_t phase = (from + 436 * seed) % PERIOD;
    count = until - from < PERIOD - phase ? until - from : PERIOD - phase;
    __builtin_memcpy(to, patterns[is_float != 0] + phase, count);
  }
}

// Which NaN an operation gives is not fixed, so the top word of each hides the others.
PLAIN static void absorb(const void *data, size_t bytes, int float_bytes) {
  const unsigned char *at = data;
  for (size_t step = float_bytes ? float_bytes : 1; bytes >= step; bytes -= step, at += step) {
    if (float_bytes == 4 ? *(float *)at != *(float *)at : float_bytes && *(double *)at != *(double *)at) continue;
    for (size_t byte = 0; byte < step; byte++) digest = (digest ^ at[byte]) * 16777619;
  }
}

PLAIN static void print_digest(void) {
  for (int shift = 28; shift >= 0; shift -= 4) putchar("0123456789abcdef"[digest >> shift & 15]);
  putchar('\n');
}

typedef double kernel(void *, void *, void *, void *, sizes *);

// Argument `k` points `offsets[k]` bytes from the middle of array `arrays[k]`.
typedef struct { sizes size; int arrays[ARRAYS], offsets[ARRAYS], float_bytes[ARRAYS], at_end; } call;

PLAIN static void prepare(void) {
  for (int k = 0; k < ARRAYS; k++) forbid(fenced[k]), forbid(fenced[k] + PAGE + 2 * HALF);
  for (int k = 0; k < 80; k++) picks[k] = (k * 37 + 11) % 64, short_picks[k] = 5 + k * 2 / 3;
  hidden_picks = picks;
  for (uint32_t at = 0; at < PERIOD; at++) {
    uint32_t bits = (at + 77777) * 2654435761u;
    patterns[0][at] = bits = (bits ^ bits >> 15) * 2246822519u >> 20;
    patterns[1][at] = at % 4 == 3 ? 0x3f | (bits & 0x80) : bits;
  }
}

PLAIN static void run(kernel *traced, kernel *real, void reset(void), call c) {
  void *p[ARRAYS];
  unsigned char *start[ARRAYS];
  for (int k = 0; k < ARRAYS; k++) first[k] = 2 * HALF, end[k] = 0, p[k] = large[c.arrays[k]] + HALF + c.offsets[k];
  // What is touched may depend on the data, so the traced part is filled until it grows no more.
  for (int has_grown = 1; has_grown;) {
    size_t before = 0, after = 0;
    for (int k = 0; k < ARRAYS; k++) {
      fill(large[k] + first[k], first[k], end[k], k, c.float_bytes[k]);
      before += end[k] - first[k];
    }
    reset();
    traced(p[0], p[1], p[2], p[3], &c.size);
    for (int k = 0; k < ARRAYS; k++) after += end[k] - first[k];
    has_grown = after != before;
  }
  for (int k = 0; k < ARRAYS; k++) {
    if (!end[k]) first[k] = end[k] = HALF;
    start[k] = fenced[k] + PAGE + (c.at_end ? 2 * HALF - (end[k] - first[k]) : 0);
    fill(start[k], first[k], end[k], k, c.float_bytes[k]);
    fill(c.at_end ? start[k] - MARGIN : start[k] + end[k] - first[k], 0, MARGIN, k, 0);
  }
  for (int k = 0; k < ARRAYS; k++) p[k] = start[c.arrays[k]] + HALF + c.offsets[k] - first[c.arrays[k]];
  reset();
  double result = real(p[0], p[1], p[2], p[3], &c.size);
  absorb(&result, sizeof result, sizeof result);
  for (int k = 0; k < ARRAYS; k++) {
    absorb(start[k], end[k] - first[k], c.float_bytes[k]);
    absorb(c.at_end ? start[k] - MARGIN : start[k] + end[k] - first[k], MARGIN, 0);
  }
}
