// Standard output, where there is no C library.
#pragma once

#include "system.h"

static char line[4096];
static size_t line_size;

static void flush(void) {
  if (!transfer_all(true, 1, line, line_size)) fail_to_write();
  line_size = 0;
}

// Whole lines go out at once, so that a program that crashes has shown how far it came.
static void put(const char *text) {
  for (; *text; text++) {
    line[line_size++] = *text;
    if (*text == '\n' || line_size == sizeof line) flush();
  }
}

EXPORT int puts(const char *text) {
  put(text);
  put("\n");
  return 0;
}

EXPORT int putchar(int character) {
  put((char[]){character, 0});
  return (uint8_t)character;
}
