// What a compiled program needs besides the C library in order to run under qemu-aarch64.
// It includes no header of that library, so that polyhex builds where there is none.

#include "system.h"

typedef struct File File;
extern File *stdout;
int fputs(const char *, File *), fflush(File *), ferror(File *);
void setlinebuf(File *);

static void put(const char *text) { fputs(text, stdout); }

__attribute__((destructor)) static void flush(void) {
  if (fflush(stdout) || ferror(stdout)) fail_to_write();
}

// A program that aborts or crashes does not flush.
__attribute__((constructor)) static void write_by_lines(void) { setlinebuf(stdout); }

#include "host_calls/libm.h"
#include "host_calls/runner_utils.h"
#include "memref.h"
#include "print.h"
