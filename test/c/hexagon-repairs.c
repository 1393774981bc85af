// What is left to clang gets the repairs of Hexagon's back end too. This would be a minimum that orders zeros.
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s
// CHECK: ++

int putchar(int);

__attribute__((noinline)) float lesser(float a, float b) { return a < b ? a : b; }

int main(void) {
  volatile float negative = -0.0f, positive = 0.0f;
  putchar(__builtin_signbit(lesser(negative, positive)) ? '-' : '+');
  putchar(__builtin_signbit(lesser(positive, negative)) ? '+' : '-');
  putchar('\n');
  return 0;
}
