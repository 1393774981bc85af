// Linked into each program that polyhex runs on the host, so that no line of its output is lost
// without a word.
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
