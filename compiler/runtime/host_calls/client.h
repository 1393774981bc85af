// The emulated program's end of protocol.h. Whoever includes this defines `flush`.
#pragma once

#include "../memref.h"
#include "../system.h"
#include "protocol.h"

static void exchange(bool writing, void *data, size_t size) {
  if (!transfer_all(writing, CHANNEL, data, size))
    fail("error: the program calls the host's libraries, and cannot reach them\n");
}

static Reply receive_reply(void) {
  Reply reply;
  exchange(false, &reply, sizeof reply);
  return reply;
}

static Reply call_host(const Request *request) {
  exchange(true, (void *)request, sizeof *request);
  return receive_reply();
}

static void send_memref(const MemRef *memref, intptr_t rank, int64_t bytes, int64_t host_bytes) {
  Span span = {memref->offset, 1, false, bytes, host_bytes};
  for (intptr_t i = 0; i < rank; i++) {
    int64_t size = memref->sizes_then_strides[i], stride = memref->sizes_then_strides[rank + i];
    int64_t reach = size ? (size - 1) * stride : 0;
    span.is_empty |= !size;
    span.first += reach < 0 ? reach : 0;
    span.count += reach < 0 ? -reach : reach;
  }
  exchange(true, &span, sizeof span);
  exchange(true, &(int64_t){memref->offset}, sizeof(int64_t));
  for (intptr_t i = 0; i < 2 * rank; i++) exchange(true, &(int64_t){memref->sizes_then_strides[i]}, sizeof(int64_t));
  if (!span.is_empty) exchange(true, memref->aligned + span.first * bytes, span.count * bytes);
}

// Calls a function that may print, and that only reads its arguments, which are all memrefs.
static int64_t call_host_with(const Request *request, const MemRef *const *memrefs, int64_t bytes, int64_t host_bytes) {
  flush();
  exchange(true, (void *)request, sizeof *request);
  for (int i = 0; i < MAX_ARGUMENTS && request->arguments[i].kind; i++)
    send_memref(memrefs[i], request->arguments[i].value, bytes, host_bytes);
  return receive_reply().result;
}

#define REQUEST(name, result_kind, ...) &(Request){name, result_kind, {__VA_ARGS__}}

static uint64_t bits_of_float(float x) { return __builtin_bit_cast(uint32_t, x); }
static uint64_t bits_of_double(double x) { return __builtin_bit_cast(uint64_t, x); }
static float float_of(uint64_t bits) { return __builtin_bit_cast(float, (uint32_t)bits); }
static double double_of(uint64_t bits) { return __builtin_bit_cast(double, bits); }
