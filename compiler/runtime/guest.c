// Linked into a library that a binding loads, with `--wrap` for `puts` and `abort`. A failed `cf.assert` calls
// those two, and here ends the call in place of the process.
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

int __real_puts(const char *);
_Noreturn void __real_abort(void);
__attribute__((weak)) int omp_get_level(void);

static _Thread_local jmp_buf *caller;
// The last line that this call has printed.
static _Thread_local char message[256];

// Returns NULL, or the message of the assertion that has failed.
const char *polyhex_binding_call(void (*entry)(void *), void *frame) {
  jmp_buf here, *outer = caller;
  if (_setjmp(here)) return caller = outer, message;
  caller = &here;
  *message = 0;
  entry(frame);
  caller = outer;
  return NULL;
}

int __wrap_puts(const char *text) {
  strncpy(message, text, sizeof message - 1);
  return __real_puts(text);
}

_Noreturn void __wrap_abort(void) {
  fflush(stdout);
  // There is no way out of a parallel loop while its other threads go on.
  if (caller && !(omp_get_level && omp_get_level())) _longjmp(*caller, 1);
  __real_abort();
}
