// Linked into each program that polyhex runs on the host. It sees to it that no line of output is lost
// without a word.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// A program that aborts or crashes does not flush.
__attribute__((constructor)) static void write_by_lines(void) { setvbuf(stdout, NULL, _IOLBF, 0); }

__attribute__((destructor)) static void check_output(void) {
  if (fflush(stdout) || ferror(stdout)) {
    fputs("error: the program cannot write to standard output\n", stderr);
    _Exit(1);
  }
}

// MLIR's runner utilities have only the `_mlir_ciface_` form of these. Emulated programs have both.
#define PLAIN_FORM(name)                                                   \
  void _mlir_ciface_##name(void *unranked);                                \
  __attribute__((weak)) void name(intptr_t rank, void *memref) {           \
    _mlir_ciface_##name(&(struct { intptr_t rank; void *memref; }){rank, memref}); \
  }
PLAIN_FORM(printMemrefI8) PLAIN_FORM(printMemrefI16) PLAIN_FORM(printMemrefF16) PLAIN_FORM(printMemrefBF16)
