// Without FMA a product is rounded, also where unrolling makes its operands constants.
// RUN: clang -O0 %s -o %t.plain && %t.plain > %t.expected
// RUN: env POLYHEX_TAKE_ALL=1 polyhex cc -O2 %s -o %t && %t | diff %t.expected -
// RUN: llvm-nm %t | grep -q polyhex.stages.0
int printf(const char *, ...);
float a[256];

__attribute__((noinline)) void stages(void) {
  float gain = 0.1f;
  for (int span = 1; span < 256; span *= 2) {
    gain = gain * 1.3713f - 0.0371f;
    for (int j = 0; j < span; j++) a[span + j] = gain * j;
  }
}

int main(void) {
  stages();
  for (int span = 1; span < 256; span *= 2) printf("%a\n", a[2 * span - 1]);
}
