// What is left to clang gets the repairs of Hexagon's back end too. This would be a minimum that orders zeros.
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s
// CHECK: ++
// So it does under `polyhex cc`, at each level, and also without HVX.
// RUN: for flags in -O1 -Os '-O2 -mhvx'; do \
// RUN:   polyhex cc --target=hexagon -mv66 $flags -S %s -o %t.s && not grep sfmin %t.s || exit 1; done
// RUN: clang --target=hexagon -mv66 -O2 -S %s -o - | grep -q sfmin

int putchar(int);

__attribute__((noinline)) float lesser(float a, float b) { return a < b ? a : b; }

int main(void) {
  volatile float negative = -0.0f, positive = 0.0f;
  putchar(__builtin_signbit(lesser(negative, positive)) ? '-' : '+');
  putchar(__builtin_signbit(lesser(positive, negative)) ? '+' : '-');
  putchar('\n');
  return 0;
}
