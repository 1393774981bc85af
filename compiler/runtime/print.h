// What vector.print calls, with the text that MLIR's runner utilities give.
// Whoever includes this defines `put`.
#pragma once

#include "decimal.h"
#include "system.h"

static void put_unsigned(uint64_t value) {
  char text[21], *first = text + sizeof text;
  *--first = 0;
  do *--first = '0' + value % 10;
  while (value /= 10);
  put(first);
}

static void put_float(Number value) {
  char text[MAX_FLOAT_TEXT];
  format_float(text, value);
  put(text);
}

EXPORT void printI64(int64_t value) {
  if (value < 0) put("-");
  put_unsigned(value < 0 ? -(uint64_t)value : (uint64_t)value);
}

EXPORT void printU64(uint64_t value) { put_unsigned(value); }
EXPORT void printF16(uint16_t bits) { put_float(unpack(F16, bits)); }
EXPORT void printBF16(uint16_t bits) { put_float(unpack(BF16, bits)); }
EXPORT void printF32(float value) { put_float(from_f32(value)); }
EXPORT void printF64(double value) { put_float(from_f64(value)); }
EXPORT void printString(const char *text) { put(text); }
EXPORT void printOpen(void) { put("( "); }
EXPORT void printClose(void) { put(" )"); }
EXPORT void printComma(void) { put(", "); }
EXPORT void printNewline(void) { put("\n"); }
