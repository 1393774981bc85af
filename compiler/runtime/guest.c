// Linked into a library that a binding loads, with `--wrap` for `puts` and `abort`. A failed `cf.assert` calls
// those two, and here ends the call in place of the process.
#include <setjmp.h>
#include <stddef.h>

int __real_puts(const char *);
_Noreturn void __real_abort(void);
__attribute__((weak)) int omp_get_level(void);

typedef struct {
  jmp_buf caller;
  const char *volatile message;
} Call;

static _Thread_local Call *current;

// Returns NULL, or the message of the assertion that has failed.
const char *polyhex_binding_call(void (*entry)(void *), void *frame) {
  Call call, *outer = current;
  call.message = "it has aborted";
  if (_setjmp(call.caller)) return current = outer, call.message;
  current = &call;
  entry(frame);
  current = outer;
  return NULL;
}

int __wrap_puts(const char *text) {
  if (current) current->message = text;
  return __real_puts(text);
}

// There is no way out of a parallel loop while its other threads go on.
_Noreturn void __wrap_abort(void) {
  if (current && !(omp_get_level && omp_get_level())) _longjmp(current->caller, 1);
  __real_abort();
}
