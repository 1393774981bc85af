// The strength of the edge at each pixel of an 8-bit picture.
#include <stdint.h>

static inline int smooth(int a, int b, int c) { return a + 2 * b + c; }
static inline int magnitude(int value) { return value < 0 ? -value : value; }

// `in` has two more rows and columns than `out`.
void sobel(const uint8_t *in, uint8_t *out, int width, int height, int stride) {
  for (int y = 0; y < height; y++) {
    const uint8_t *top = in + y * stride, *middle = top + stride, *bottom = middle + stride;
    for (int x = 0; x < width; x++) {
      int across = smooth(top[x + 2], middle[x + 2], bottom[x + 2]) - smooth(top[x], middle[x], bottom[x]);
      int down = smooth(bottom[x], bottom[x + 1], bottom[x + 2]) - smooth(top[x], top[x + 1], top[x + 2]);
      int edge = magnitude(across) + magnitude(down);
      out[y * stride + x] = edge > 255 ? 255 : edge;
    }
  }
}
