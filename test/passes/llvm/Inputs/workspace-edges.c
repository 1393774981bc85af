#include <assert.h>
#include <stdint.h>

int32_t sevens(int64_t at);
void doubles_into(int32_t *x, int32_t *doubled, int32_t *updated);

int main(void) {
  assert(sevens(5) == 7);
  int32_t x[] = {1, 2, 3, 4}, updated[4];
  doubles_into(x, x, updated);
  assert(x[0] == 2 && x[3] == 8 && updated[0] == 99 && updated[3] == 4);
}
