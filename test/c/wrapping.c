// LLVM's vectorizer would take the byte not to wrap, and test only the subscript of 32 bits round it.
// RUN: clang -O0 %s -o %t.plain && %t.plain > %t.expected
// RUN: polyhex cc -O2 %s -o %t && %t | diff %t.expected -
int printf(const char *, ...);
typedef struct { unsigned char r, g, b; } pixel;
unsigned out[64];
pixel in[4096];
int masks[37][8];

static inline int clamp(int value, int low, int high) { return value < low ? low : value > high ? high : value; }

__attribute__((noinline)) void pick(unsigned *to, const pixel *from, int (*masks)[8], int n) {
  int y = 0;
  do {
    for (long x = 2; x < n; x++) {
      int below = from[clamp(y + 1, 0, 70) * 72 + (int)(x + x)].g;
      to[x] = masks[y][x & 7] ^ (below - from[clamp(y - 1, 0, 70) * 72 + (unsigned char)(x * 5)].r) >> 1;
    }
  } while (++y < 37);
}

int main(void) {
  volatile int n = 64;
  for (int i = 0; i < 4096; i++) in[i].r = i / 3;
  for (int i = 0; i < 8; i++) masks[36][i] = 1000 * i;
  pick(out, in, masks, n);
  for (int i = 0; i < 64; i++) printf("%u\n", out[i]);
}
