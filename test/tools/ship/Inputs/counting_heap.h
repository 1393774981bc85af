// Counts the allocator's calls. Link with -Wl,--wrap=aligned_alloc,--wrap=malloc,--wrap=free.
#pragma once

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) ((condition) ? 0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _Exit(1), 0))

static atomic_int allocations, live_blocks;

void *__real_aligned_alloc(size_t, size_t), __real_free(void *);

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
  allocations++, live_blocks++;
  return __real_aligned_alloc(alignment, size);
}

void *__wrap_malloc(size_t size) { return __wrap_aligned_alloc(16, size); }

void __wrap_free(void *block) {
  live_blocks -= block != NULL;
  __real_free(block);
}

// The allocations that a statement makes.
#define ALLOCATIONS(statement) ({ int before = allocations; statement; allocations - before; })
