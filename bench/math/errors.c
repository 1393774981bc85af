// Prints a row of errors for each of FUNCTIONS, and fails if one is above 4 ulp.
// A wrong NaN, infinity or sign of zero counts as an infinite error.
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 1024, BOUND = 4 };
typedef void Single(float *, long, const float *, long, const float *, long);
typedef void Double(double *, long, const double *, long, const double *, long);
typedef long double Exact(long double, long double);
typedef struct { const char *name; Single *f32; Double *f64; Exact *exact; int is_binary; } Function;
typedef struct { double ulps, x, y; } Worst;

static long double rsqrtl(long double x) { return 1 / sqrtl(x); }

#define DECLARE(name, ...)                                                                                             \
  Single name##_f32;                                                                                                   \
  Double name##_f64;                                                                                                   \
  static long double name##_exact(long double x, long double y) { return name##l(__VA_ARGS__); }
#define UNARY(name) DECLARE(name, x)
#define BINARY(name) DECLARE(name, x, y)
FUNCTIONS
#undef UNARY
#undef BINARY
#define UNARY(name) {#name, name##_f32, name##_f64, name##_exact, 0},
#define BINARY(name) {#name, name##_f32, name##_f64, name##_exact, 1},
static const Function functions[] = {FUNCTIONS};

static double uniform(double low, double high) { return low + (high - low) * drand48(); }

// Small numbers, numbers of any size, and those near 1, near a multiple of π / 2, or where a function overflows.
static double sample(int is_single) {
  double sign = lrand48() & 1 ? 1 : -1, largest = is_single ? 128 : 1024;
  double significand = 1 + drand48() + 0x1p-48 * drand48();
  switch (lrand48() % 8) {
  case 0: return sign * ldexp(significand, uniform(-largest - 52, largest));
  case 1: return sign * ldexp(significand, uniform(-20, 44));
  case 2: return sign * (1 + ldexp(uniform(-1, 1), uniform(-50, 0)));
  case 3: return sign * M_PI_2 * floor(exp2(uniform(0, 42)));
  case 4: return sign * uniform(0, 1.06 * largest);
  case 5: return sign * uniform(0, 30);
  case 6: return sign * uniform(0, 4);
  default: return sign * (significand - 1);
  }
}

// The first batches pair each special value with each other. Half of the later powers are finite.
static void choose(const Function *f, int is_single, long number, double *x, double *y) {
  static const double special[] = {0,       0.5,     1,       2,       3,       0x1p24,   0x1p53,  0x1p-149,
                                   FLT_MIN, FLT_MAX, DBL_MIN, DBL_MAX, 0x1p-1074, INFINITY, NAN, 0x1.6ac5b262ca1ffp+849};
  enum { COUNT = 2 * sizeof special / sizeof *special };
  *x = sample(is_single), *y = sample(is_single);
  if (number < COUNT * COUNT) {
    *x = copysign(special[number % COUNT / 2], number % 2 - 0.5);
    *y = copysign(special[number / COUNT / 2], number / COUNT % 2 - 0.5);
  } else if (f->is_binary && number % 2) {
    *y = uniform(-1.05, 1) * (is_single ? 128 : 1024) / log2(fabs(*x));
    *y = *x < 0 ? round(*y) : *y;
  }
}

static void note(Worst *worst, double found, long double exact, int is_single, double x, double y) {
  double nearest = is_single ? (float)exact : (double)exact, ulps = INFINITY;
  int least = is_single ? FLT_MIN_EXP : DBL_MIN_EXP, digits = is_single ? FLT_MANT_DIG : DBL_MANT_DIG;
  if (isnan(exact) || isnan(found))
    ulps = isnan(exact) && isnan(found) ? 0 : INFINITY;
  else if (isinf(nearest) || exact == 0)
    ulps = memcmp(&found, &nearest, sizeof found) ? INFINITY : 0;
  else if (!signbit(found) == !signbit(exact))
    ulps = ldexpl(fabsl(found - exact), digits - fmax(ilogbl(exact) + 1, least));
  if (ulps > worst->ulps)
    *worst = (Worst){ulps, x, y};
}

static Worst on_samples(const Function *f, int is_single, long count) {
  Worst worst = {0};
  for (long first = 0; first < count; first += BATCH) {
    double x[BATCH], y[BATCH], found[BATCH];
    float short_x[BATCH], short_y[BATCH], short_found[BATCH];
    for (int i = 0; i < BATCH; i++)
      choose(f, is_single, first + i, &x[i], &y[i]), short_x[i] = x[i], short_y[i] = y[i];
    f->f32(short_found, BATCH, short_x, BATCH, short_y, BATCH);
    f->f64(found, BATCH, x, BATCH, y, BATCH);
    for (int i = 0; i < BATCH; i++) {
      if (is_single)
        x[i] = short_x[i], y[i] = short_y[i], found[i] = short_found[i];
      note(&worst, found[i], f->exact(x[i], y[i]), is_single, x[i], y[i]);
    }
  }
  return worst;
}

static double from_bits(uint64_t bits) { return (union { uint64_t bits; double value; }){bits}.value; }
static uint64_t to_bits(double value) { return (union { double value; uint64_t bits; }){value}.bits; }

// The f64 function has 29 more bits, and has been checked against the C library by itself.
static Worst on_all_singles(const Function *f) {
  Worst worst = {0};
  for (uint64_t first = 0; first >> 32 == 0; first += BATCH) {
    float x[BATCH], found[BATCH];
    double wide[BATCH], exact[BATCH];
    for (uint32_t i = 0; i < BATCH; i++)
      wide[i] = x[i] = (union { uint32_t bits; float value; }){first + i}.value;
    f->f32(found, BATCH, x, BATCH, x, BATCH);
    f->f64(exact, BATCH, wide, BATCH, wide, BATCH);
    // A quick test, which vectorizes, passes over the batches without a new worst case.
    long suspects = 0;
    double allowed = fmax(worst.ulps, 0.5) * 0x1p-23;
    for (int i = 0; i < BATCH; i++) {
      double result = found[i], binade = from_bits(to_bits(exact[i]) & 0x7ffull << 52);
      int is_close = (fabs(result - exact[i]) <= allowed * (binade < FLT_MIN ? FLT_MIN : binade)) & (binade <= FLT_MAX);
      int is_same = (result == exact[i]) | ((fabs(exact[i]) >= 0x1p128) & (result * exact[i] == INFINITY));
      suspects += !(is_close | is_same | (isnan(result) & isnan(exact[i])));
    }
    for (int i = 0; suspects && i < BATCH; i++)
      note(&worst, found[i], exact[i], 1, wide[i], 0);
  }
  return worst;
}

int main(int argc, char **argv) {
  int failed = 0;
  for (const Function *f = functions; f < functions + sizeof functions / sizeof *f; f++) {
    Worst worst[] = {on_samples(f, 1, atol(argv[1])), on_samples(f, 0, atol(argv[1]))};
    if (atoi(argv[2]) && !f->is_binary) {
      Worst all = on_all_singles(f);
      worst[0] = all.ulps > worst[0].ulps ? all : worst[0];
    }
    printf("| `%s` | %.2f | %.2f |\n", f->name, worst[0].ulps, worst[1].ulps);
    for (int format = 0; format < 2; format++)
      if (worst[format].ulps > BOUND)
        failed = printf("too much in f%d, at x = %a, y = %a\n", 32 << format, worst[format].x, worst[format].y);
    fflush(stdout);
  }
  return failed != 0;
}
