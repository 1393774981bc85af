// How an emulated program has the host call a function of libm or of MLIR's runner utilities.
//
// The program writes a Request to the socket CHANNEL, then each memref argument, and reads a Reply.
// Every field has 64 bits, so that all machines lay these out alike.
#pragma once

#include <stdint.h>

enum { CHANNEL = 3, MAX_ARGUMENTS = 3 };

enum Kind {
  ABSENT,
  INTEGER,
  FLOAT,    // the bits of a float or of a double
  CELL,     // a pointer to a scalar that the function sets
  RANKED,   // a pointer to a memref's descriptor; the value is its rank
  UNRANKED, // a pointer to a rank and to such a pointer; the same
};

typedef struct {
  uint64_t kind, value;
} Argument;

typedef struct {
  char name[48];
  uint64_t result_kind;
  Argument arguments[MAX_ARGUMENTS];
} Request;

// After it come the offset, sizes and strides, and then, unless the memref is empty, the `count`
// elements that it spans. They start `first` elements after its aligned pointer.
typedef struct {
  int64_t first, count, is_empty;
  // They differ for an `index` that is narrower than the host's.
  int64_t element_bytes, host_element_bytes;
} Span;

typedef struct {
  uint64_t result, cells[MAX_ARGUMENTS];
} Reply;
