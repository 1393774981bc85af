// Loops that do nothing but multiply and add, or read. Built with -march=native.
#include <stdint.h>

#if defined(__AVX512F__)
#define BYTES 64
#elif defined(__AVX2__)
#define BYTES 32
#else
#define BYTES 16
#endif

typedef float Floats __attribute__((vector_size(BYTES)));
typedef int32_t Words __attribute__((vector_size(BYTES)));

// Enough independent sums to hide the latency, and few enough to stay in 16 registers.
enum { SUMS = BYTES == 64 ? 24 : 12 };

#if defined(__x86_64__)
#define REGISTER "v"
#else
#define REGISTER "w"
#endif
// The compiler must take the value as changed, and keep it in a register.
#define OPAQUE(x) __asm__ volatile("" : "+" REGISTER(x))

// Adds the products of four pairs of bytes to each word, in the machine's quickest way.
static inline Words dot(Words sum, Words a, Words b) {
#if defined(__AVX512VNNI__)
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
#elif defined(__AVXVNNI__)
  __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
#elif defined(__AVX2__)
  Words pairs;
  __asm__ volatile("vpmaddubsw %2, %1, %0\n\tvpmaddwd %2, %0, %0" : "=&v"(pairs) : "v"(a), "v"(b));
  sum += pairs;
#elif defined(__ARM_FEATURE_DOTPROD)
  __asm__("sdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(a), "w"(b));
#else
  for (int byte = 0; byte < 4; byte++) {
    OPAQUE(a);
    sum += a * b;
  }
#endif
  return sum;
}

#define PEAK(Type, step)                                  \
  Type sums[SUMS] = {0}, a = {0}, b = {0};                \
  OPAQUE(a);                                              \
  OPAQUE(b);                                              \
  for (int64_t round = 0; round < rounds; round++)        \
    _Pragma("GCC unroll 24") for (int i = 0; i < SUMS; i++) { \
      Type sum = sums[i];                                 \
      sum = step;                                         \
      OPAQUE(sum);                                        \
      sums[i] = sum;                                      \
    }

// Each returns the number of multiply-adds that it made.
int64_t f32(int64_t rounds) {
  PEAK(Floats, sum * a + b)
  return rounds * SUMS * BYTES / 4;
}

int64_t int8(int64_t rounds) {
  PEAK(Words, dot(sum, a, b))
  return rounds * SUMS * BYTES;
}

// Reads several streams at once, which keeps more lines in flight than one does.
void read_all(const Words *data, int64_t bytes) {
  enum { STREAMS = 8 };
  int64_t length = bytes / BYTES / STREAMS;
  Words sum = {0};
  for (int64_t i = 0; i < length; i++)
    for (int stream = 0; stream < STREAMS; stream++)
      sum ^= data[stream * length + i];
  OPAQUE(sum);
}
