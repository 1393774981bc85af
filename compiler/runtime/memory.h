// Copying and filling.
#pragma once

#include "system.h"

typedef uint64_t __attribute__((may_alias)) Word;

static bool word_aligned(const char *address) { return (uintptr_t)address % sizeof(Word) == 0; }

static void *move_bytes(void *target, const void *source, size_t size) {
  char *to = target;
  const char *from = source;
  if ((uintptr_t)to - (uintptr_t)from < size) {
    while (size--) to[size] = from[size];
    return target;
  }
  size_t i = 0;
  if (word_aligned(to) && word_aligned(from))
    for (; size - i >= sizeof(Word); i += sizeof(Word)) *(Word *)(to + i) = *(const Word *)(from + i);
  for (; i < size; i++) to[i] = from[i];
  return target;
}

#define MOVES_BYTES(name) EXPORT void *name(void *, const void *, size_t) __attribute__((alias("move_bytes")))
MOVES_BYTES(memmove);
MOVES_BYTES(memcpy);
MOVES_BYTES(__hexagon_memcpy_likely_aligned_min32bytes_mult8bytes);

EXPORT void *memset(void *target, int byte, size_t size) {
  char *to = target;
  size_t i = 0;
  if (word_aligned(to))
    for (; size - i >= sizeof(Word); i += sizeof(Word)) *(Word *)(to + i) = (uint8_t)byte * 0x0101010101010101u;
  for (; i < size; i++) to[i] = byte;
  return target;
}

// LLVM makes these of loops that look for a zero.
#define LENGTH(name, Letter)                \
  EXPORT size_t name(const Letter *text) {  \
    size_t length = 0;                      \
    while (text[length]) length++;          \
    return length;                          \
  }
LENGTH(strlen, char)
LENGTH(wcslen, wchar_t)
