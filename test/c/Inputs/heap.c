// An allocator without aligned_alloc, whose free takes only its own blocks.
#include <stdlib.h>

static _Alignas(16) char heap[1 << 24];
static size_t top, freed;

void *malloc(size_t size) {
  size_t *block = (size_t *)(heap + top) + 2;
  block[-1] = (size_t)block;
  top += (size + 31) & -16;
  return block;
}

void free(void *block) {
  if (block && ((size_t *)block)[-1] != (size_t)block) abort();
  freed++;
}

void f(int n, float *c, float *a);
static float c[300 * 300], a[300 * 300];

int main(void) {
  f(300, c, a);
  return !freed;
}
