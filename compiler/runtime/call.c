// The `main` of an emulated program that makes one call for a binding. It is linked with harness.c.
// `compiler/src/binding/mod.rs` describes the request and the reply.
#include "memref.h"

void *aligned_alloc(size_t, size_t);
void polyhex_harness_transfer(int writing, void *data, size_t size), polyhex_harness_write_cost(void);
int32_t polyhex_harness_read_word(void);
void polyhex_binding_dispatch(int32_t function, char *frame);

enum { PAGE = 4096 };

static char *allocate(size_t bytes) {
  char *memory = aligned_alloc(PAGE, (bytes / PAGE + 1) * PAGE);
  if (!memory) fail("error: the emulator has no room for the arrays\n");
  return memory;
}

static void write_dense(const MemRef *result, intptr_t rank, intptr_t element) {
  const intptr_t *sizes = result->sizes_then_strides;
  intptr_t strides[rank + 1], count = 1;
  for (intptr_t at = rank; at--; count *= sizes[at]) strides[at] = count;
  char *dense = allocate(count * element);
  copy_strided(dense, strides, result->aligned + result->offset * element, sizes + rank, sizes, rank, element);
  polyhex_harness_transfer(true, dense, count * element);
}

#ifdef __hexagon__
#define main polyhex_main
#endif

int main(void) {
  int32_t function = polyhex_harness_read_word(), size = polyhex_harness_read_word();
  char *image = allocate(size);
  polyhex_harness_transfer(false, image, size);
  for (int32_t pointers = polyhex_harness_read_word(); pointers--;)
    *(intptr_t *)(image + polyhex_harness_read_word()) += (intptr_t)image;
  int32_t count = polyhex_harness_read_word();
  struct { int32_t place, rank, element; } results[count + 1];
  polyhex_harness_transfer(false, results, count * sizeof *results);

  polyhex_binding_dispatch(function, image);

  polyhex_harness_transfer(true, image, size);
  for (int32_t at = 0; at < count; at++)
    write_dense((MemRef *)(image + results[at].place), results[at].rank, results[at].element);
  polyhex_harness_write_cost();
  return 0;
}
