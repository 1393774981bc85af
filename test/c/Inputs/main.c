#include "report.h"

int putchar(int);
void product(float c[64][64], const float a[64][64], const float b[64][64]);

static float a[64][64], c[64][64];

void report(int number) {
  if (number > 9) report(number / 10);
  putchar('0' + number % 10);
}

int main(void) {
  for (volatile int i = 0; i < 64; i++) a[i][63 - i] = i;
  product(c, a, a);
  report(c[20][20]);
  putchar('\n');
  return 3;
}
