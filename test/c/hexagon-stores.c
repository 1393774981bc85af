// The last whole vectors of each row are unaligned stores under a condition, which LLVM must not predicate.
// RUN: env POLYHEX_TAKE_ALL=1 polyhex check %s --target hexagon-v66 --size 50 --rounds 1 | FileCheck %s
// CHECK: spread: ok
typedef struct { float re, im; } number;

void spread(number (*restrict out)[80], const number *restrict in, int n, int stride) {
  for (long y = n; y > 0; y--)
    for (int x = 1; x < n; x++) out[y - 1 < 0 ? 0 : y - 1 > n - 1 ? n - 1 : y - 1][x] = in[(y + 2) * stride];
}
