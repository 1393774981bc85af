void product(float c[64][64], const float a[64][64], const float b[64][64]) {
  for (int row = 0; row < 64; row++)
    for (int column = 0; column < 64; column++)
      for (int k = 0; k < 64; k++) c[row][column] += a[row][k] * b[k][column];
}
