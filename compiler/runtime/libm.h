// The floating-point functions that LLVM calls on Hexagon, and those of libm whose result IEEE 754
// fixes. They run here, so that their packets count. host_calls/libm.h has the rest.
#pragma once

#include "division.h"
#include "softfloat.h"
#include "system.h"

#define ALIAS(name, of) __typeof__(of) name __attribute__((alias(#of)))

// An operation under its own name, and under the one that fast-math code calls.
#define ARITHMETIC(name, Float, f, result)                    \
  Float __hexagon_##name(Float x, Float y) {                  \
    Number a = from_##f(x), b = from_##f(y);                  \
    return to_##f(result);                                    \
  }                                                           \
  ALIAS(__hexagon_fast_##name, __hexagon_##name);

ARITHMETIC(adddf3, double, f64, sum(a, b))
ARITHMETIC(subdf3, double, f64, sum(a, negated(b)))
ARITHMETIC(muldf3, double, f64, product(a, b))
ARITHMETIC(divdf3, double, f64, quotient(a, b))
ARITHMETIC(divsf3, float, f32, quotient(a, b))

float __hexagon_sqrtf(float x) { return to_f32(square_root(from_f32(x))); }
double __hexagon_fast2_sqrtdf2(double x) { return to_f64(square_root(from_f64(x))); }
ALIAS(__hexagon_fast2_sqrtf, __hexagon_sqrtf);

float __extendhfsf2(uint16_t x) { return to_f32(unpack(F16, x)); }
double __extendhfdf2(uint16_t x) { return to_f64(unpack(F16, x)); }
uint16_t __truncsfhf2(float x) { return pack(F16, from_f32(x)); }
uint16_t __truncdfhf2(double x) { return pack(F16, from_f64(x)); }
uint16_t __truncsfbf2(float x) { return pack(BF16, from_f32(x)); }
uint16_t __truncdfbf2(double x) { return pack(BF16, from_f64(x)); }

static Number from_wide_integer(Uint128 value, bool is_signed) {
  bool negative = is_signed && value >> 127;
  return wide_number(negative, negative ? -value : value, 0);
}

// Out of range the result is poison, so any will do.
static Halves to_wide_integer(Number x) {
  if (x.class != FINITE || x.exponent <= -64 || x.exponent > 64) return to_halves(0);
  Uint128 magnitude = x.exponent < 0 ? x.digits >> -x.exponent : (Uint128)x.digits << x.exponent;
  return to_halves(x.negative ? -magnitude : magnitude);
}

// `f` names the format, `suffix` is libm's, and `mode` is compiler-rt's.
#define FUNCTIONS(Float, f, suffix, mode)                                                                   \
  EXPORT Float sqrt##suffix(Float x) { return to_##f(square_root(from_##f(x))); }                           \
  EXPORT Float floor##suffix(Float x) { return to_##f(rounded_down(from_##f(x))); }                         \
  EXPORT Float ceil##suffix(Float x) { return to_##f(rounded_up(from_##f(x))); }                            \
  EXPORT Float trunc##suffix(Float x) { return to_##f(integral(from_##f(x), TOWARD_ZERO)); }                \
  EXPORT Float round##suffix(Float x) { return to_##f(integral(from_##f(x), NEAREST_AWAY)); }               \
  EXPORT Float roundeven##suffix(Float x) { return to_##f(integral(from_##f(x), NEAREST_EVEN)); }           \
  EXPORT ALIAS(rint##suffix, roundeven##suffix);                                                            \
  EXPORT ALIAS(nearbyint##suffix, roundeven##suffix);                                                       \
  EXPORT Float fabs##suffix(Float x) { return __builtin_fabs##suffix(x); }                                  \
  EXPORT Float copysign##suffix(Float x, Float y) { return __builtin_copysign##suffix(x, y); }              \
  EXPORT Float fmin##suffix(Float x, Float y) { return y < x || x != x ? y : x; }                           \
  EXPORT Float fmax##suffix(Float x, Float y) { return y > x || x != x ? y : x; }                           \
  EXPORT Float fmod##suffix(Float x, Float y) { return to_##f(modulo(from_##f(x), from_##f(y))); }          \
  EXPORT Float fma##suffix(Float x, Float y, Float z) {                                                     \
    return to_##f(fused(from_##f(x), from_##f(y), from_##f(z)));                                            \
  }                                                                                                         \
  Float __powi##mode##2(Float x, int power) {                                                               \
    Float result = 1;                                                                                       \
    for (int rest = power; rest; rest /= 2, x *= x)                                                         \
      if (rest & 1) result *= x;                                                                            \
    return power < 0 ? 1 / result : result;                                                                 \
  }                                                                                                         \
  Halves __fix##mode##ti(Float x) { return to_wide_integer(from_##f(x)); }                                  \
  ALIAS(__fixuns##mode##ti, __fix##mode##ti);                                                               \
  Float __floatti##mode(uint64_t low, uint64_t high) {                                                      \
    return to_##f(from_wide_integer(from_halves(low, high), true));                                         \
  }                                                                                                         \
  Float __floatunti##mode(uint64_t low, uint64_t high) {                                                    \
    return to_##f(from_wide_integer(from_halves(low, high), false));                                        \
  }

FUNCTIONS(double, f64, , df)
FUNCTIONS(float, f32, f, sf)
