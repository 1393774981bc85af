// Calls the kernel with room on the heap, and then without. Only a trap ends it with status 0.
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

enum { LENGTH = 100000 };

void reverse(int *row);

static int row[LENGTH];
static volatile sig_atomic_t is_full;

void *aligned_alloc(size_t alignment, size_t size) { return is_full ? NULL : memalign(alignment, size); }

static void on_trap(int signal) { _exit(!is_full); }

int main(void) {
  signal(SIGILL, on_trap);
  signal(SIGTRAP, on_trap);
  row[0] = 7;
  reverse(row);
  if (row[LENGTH - 1] != 7) return 2;
  is_full = 1;
  reverse(row);
  return 3;
}
