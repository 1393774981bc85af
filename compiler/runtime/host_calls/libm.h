// The functions of libm that an emulated program leaves to the host, and so gets the host's bits of.
// The others are exact, and the same everywhere.
#pragma once

#include "client.h"

#define REAL(T, x) {FLOAT, bits_of_##T(x)}

// Each form defines the function `name` on the float type `T`.
#define UNARY(T, name) \
  EXPORT T name(T x) { return T##_of(call_host(REQUEST(#name, FLOAT, REAL(T, x))).result); }
#define BINARY(T, name) \
  EXPORT T name(T x, T y) { return T##_of(call_host(REQUEST(#name, FLOAT, REAL(T, x), REAL(T, y))).result); }
#define SCALES(T, name, Int) \
  EXPORT T name(T x, Int n) { return T##_of(call_host(REQUEST(#name, FLOAT, REAL(T, x), {INTEGER, n})).result); }
#define OF_ORDER(T, name) \
  EXPORT T name(int n, T x) { return T##_of(call_host(REQUEST(#name, FLOAT, {INTEGER, n}, REAL(T, x))).result); }
#define TO_INTEGER(T, name, Int) \
  EXPORT Int name(T x) { return call_host(REQUEST(#name, INTEGER, REAL(T, x))).result; }
#define SPLITS(T, name, Part, part_of)                                 \
  EXPORT T name(T x, Part *part) {                                     \
    Reply reply = call_host(REQUEST(#name, FLOAT, REAL(T, x), {CELL})); \
    *part = part_of(reply.cells[1]);                                   \
    return T##_of(reply.result);                                       \
  }
#define SPLITS_OFF_INTEGER(T, name) SPLITS(T, name, int, (int))
#define SPLITS_OFF_FLOAT(T, name) SPLITS(T, name, T, T##_of)
#define DIVIDES(T, name)                                                           \
  EXPORT T name(T x, T y, int *quotient) {                                         \
    Reply reply = call_host(REQUEST(#name, FLOAT, REAL(T, x), REAL(T, y), {CELL})); \
    *quotient = reply.cells[2];                                                    \
    return T##_of(reply.result);                                                   \
  }
#define GIVES_PAIR(T, name)                                                     \
  EXPORT void name(T x, T *first, T *second) {                                  \
    Reply reply = call_host(REQUEST(#name, ABSENT, REAL(T, x), {CELL}, {CELL})); \
    *first = T##_of(reply.cells[1]), *second = T##_of(reply.cells[2]);          \
  }

#define BOTH(FORM, name, ...) FORM(double, name, ##__VA_ARGS__) FORM(float, name##f, ##__VA_ARGS__)

BOTH(UNARY, sin) BOTH(UNARY, cos) BOTH(UNARY, tan) BOTH(GIVES_PAIR, sincos)
BOTH(UNARY, asin) BOTH(UNARY, acos) BOTH(UNARY, atan) BOTH(BINARY, atan2)
BOTH(UNARY, sinh) BOTH(UNARY, cosh) BOTH(UNARY, tanh)
BOTH(UNARY, asinh) BOTH(UNARY, acosh) BOTH(UNARY, atanh)
BOTH(UNARY, exp) BOTH(UNARY, exp2) BOTH(UNARY, exp10) BOTH(UNARY, expm1)
BOTH(UNARY, log) BOTH(UNARY, log2) BOTH(UNARY, log10) BOTH(UNARY, log1p)
BOTH(BINARY, pow) BOTH(UNARY, cbrt) BOTH(BINARY, hypot)
BOTH(UNARY, erf) BOTH(UNARY, erfc) BOTH(UNARY, lgamma) BOTH(UNARY, tgamma)
BOTH(UNARY, j0) BOTH(UNARY, j1) BOTH(OF_ORDER, jn) BOTH(UNARY, y0) BOTH(UNARY, y1) BOTH(OF_ORDER, yn)
BOTH(BINARY, remainder) BOTH(DIVIDES, remquo) BOTH(BINARY, fdim) BOTH(BINARY, nextafter)
BOTH(BINARY, fminimum) BOTH(BINARY, fmaximum) BOTH(BINARY, fminimum_num) BOTH(BINARY, fmaximum_num)
BOTH(SCALES, ldexp, int) BOTH(SCALES, scalbn, int) BOTH(SCALES, scalbln, long)
BOTH(UNARY, logb) BOTH(TO_INTEGER, ilogb, int) BOTH(SPLITS_OFF_INTEGER, frexp) BOTH(SPLITS_OFF_FLOAT, modf)
BOTH(TO_INTEGER, lround, long) BOTH(TO_INTEGER, llround, long long)
BOTH(TO_INTEGER, lrint, long) BOTH(TO_INTEGER, llrint, long long)
