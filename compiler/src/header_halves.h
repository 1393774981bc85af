#ifndef POLYHEX_HALVES
#define POLYHEX_HALVES
/* Each is the compiler's own type if it has one, or else one of 16 bits that is passed alike. */
#if defined(__aarch64__) && !defined(__clang__) && __GNUC__ < 13
typedef __fp16 polyhex_f16;
#elif defined(__hexagon__) && !defined(__FLT16_MAX__)
typedef struct { uint16_t storage; } polyhex_f16;
#else
__extension__ typedef _Float16 polyhex_f16;
#endif
#if defined(__hexagon__)
typedef struct { uint16_t storage; } polyhex_bf16;
#elif defined(__clang__) ? __clang_major__ >= 15 : __GNUC__ >= 13
__extension__ typedef __bf16 polyhex_bf16;
#else
typedef struct { polyhex_f16 storage; } polyhex_bf16;
#endif

#define POLYHEX_BITS(type) \
  static inline type type##_from_bits(uint16_t bits) { type x; __builtin_memcpy(&x, &bits, 2); return x; } \
  static inline uint16_t type##_to_bits(type x) { uint16_t bits; __builtin_memcpy(&bits, &x, 2); return bits; }
POLYHEX_BITS(polyhex_f16)
POLYHEX_BITS(polyhex_bf16)
#undef POLYHEX_BITS
#endif
