// The functions of MLIR's runner utilities that an emulated program leaves to the host.
#pragma once

#include "client.h"

// The bytes of an element here and on the host, by the suffix that names its type.
#define BYTES_I8 1, 1
#define BYTES_I16 2, 2
#define BYTES_F16 2, 2
#define BYTES_BF16 2, 2
#define BYTES_I32 4, 4
#define BYTES_F32 4, 4
#define BYTES_I64 8, 8
#define BYTES_F64 8, 8
#define BYTES_C32 8, 8
#define BYTES_C64 16, 16
#define BYTES_Ind sizeof(intptr_t), 8
#define BYTES_Vector4x4xf32 64, 64

#define PRINTS_RANKED(name, rank, T)                                                       \
  EXPORT void _mlir_ciface_##name(const MemRef *m) {                                       \
    call_host_with(REQUEST("_mlir_ciface_" #name, ABSENT, {RANKED, rank}), &m, BYTES_##T); \
  }
#define PRINTS_UNRANKED(name, T)                                                                        \
  EXPORT void _mlir_ciface_##name(const UnrankedMemRef *m) {                                            \
    call_host_with(REQUEST("_mlir_ciface_" #name, ABSENT, {UNRANKED, m->rank}), &m->memref, BYTES_##T); \
  }

#define PRINT(T)                                                     \
  PRINTS_UNRANKED(printMemref##T, T)                                 \
  EXPORT void printMemref##T(intptr_t rank, const MemRef *memref) {  \
    _mlir_ciface_printMemref##T(&(UnrankedMemRef){rank, memref});    \
  }
#define VERIFY(T)                                                                                             \
  EXPORT int64_t _mlir_ciface_verifyMemRef##T(const UnrankedMemRef *a, const UnrankedMemRef *b) {             \
    return call_host_with(REQUEST("_mlir_ciface_verifyMemRef" #T, INTEGER, {UNRANKED, a->rank}, {UNRANKED, b->rank}), \
                          (const MemRef *[]){a->memref, b->memref}, BYTES_##T);                               \
  }                                                                                                           \
  EXPORT int64_t verifyMemRef##T(intptr_t rank, const MemRef *a, const MemRef *b) {                           \
    return _mlir_ciface_verifyMemRef##T(&(UnrankedMemRef){rank, a}, &(UnrankedMemRef){rank, b});              \
  }

// The host has fewer functions for the 16-bit types.
#define SHORT_TYPE(T) PRINT(T) VERIFY(T)
#define TYPE(T) SHORT_TYPE(T) PRINTS_UNRANKED(printMemrefShape##T, T) PRINTS_RANKED(printMemref1d##T, 1, T)

SHORT_TYPE(I16) SHORT_TYPE(F16) SHORT_TYPE(BF16)
TYPE(I8) TYPE(I32) TYPE(I64) TYPE(Ind) TYPE(F32) TYPE(F64) TYPE(C32) TYPE(C64)
PRINTS_RANKED(printMemref0dF32, 0, F32)
PRINTS_RANKED(printMemref2dF32, 2, F32)
PRINTS_RANKED(printMemref3dF32, 3, F32)
PRINTS_RANKED(printMemref4dF32, 4, F32)
PRINTS_RANKED(printMemrefVector4x4xf32, 2, Vector4x4xf32)

EXPORT double rtclock(void) { return double_of(call_host(REQUEST("rtclock", FLOAT)).result); }
EXPORT int64_t _mlir_ciface_nanoTime(void) { return call_host(REQUEST("_mlir_ciface_nanoTime", INTEGER)).result; }

EXPORT void printFlops(double flops) {
  flush();
  call_host(REQUEST("printFlops", ABSENT, {FLOAT, bits_of_double(flops)}));
}
