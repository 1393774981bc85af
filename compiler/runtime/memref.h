// MLIR's descriptors, and the copy between two of them.
#pragma once

#include "system.h"

typedef struct {
  char *allocated, *aligned;
  intptr_t offset, sizes_then_strides[];
} MemRef;

typedef struct {
  intptr_t rank;
  const MemRef *memref;
} UnrankedMemRef;

static void copy_strided(char *to, const intptr_t *to_strides, const char *from, const intptr_t *from_strides,
                         const intptr_t *sizes, intptr_t rank, intptr_t element) {
  if (rank == 0) {
    for (intptr_t i = 0; i < element; i++) to[i] = from[i];
    return;
  }
  for (intptr_t i = 0; i < sizes[0]; i++)
    copy_strided(to + i * to_strides[0] * element, to_strides + 1, from + i * from_strides[0] * element,
                 from_strides + 1, sizes + 1, rank - 1, element);
}

// What a source in the LLVM dialect calls, where upstream has lowered a strided memref.copy.
EXPORT void memrefCopy(intptr_t element, const UnrankedMemRef *source, const UnrankedMemRef *target) {
  const MemRef *from = source->memref, *to = target->memref;
  intptr_t rank = source->rank;
  copy_strided(to->aligned + to->offset * element, to->sizes_then_strides + rank,
               from->aligned + from->offset * element, from->sizes_then_strides + rank, from->sizes_then_strides,
               rank, element);
}
