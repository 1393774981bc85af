void add(int h, int w, float out[restrict h][w], const float in[h][w]) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) out[y][x] += in[y][x];
}
