// What `vector.print` calls on the host, for code that is linked without MLIR's runner utilities.
#include <stdio.h>

// Another language's runtime may share the stream, and never flush it.
static void put(const char *text) {
  fputs(text, stdout);
  if (*text == '\n') fflush(stdout);
}

#include "memref.h"
#include "print.h"
