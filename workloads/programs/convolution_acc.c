/* Blurs a stack of images on an accelerator, with OpenACC, then takes the histogram of the result on the host. */
#include <stdio.h>
#include <stdlib.h>

enum { IMAGES = 256, SIDE = 4096, WINDOW = 101 };
typedef float Image[SIDE][SIDE];

int main(void) {
  Image *in = malloc(IMAGES * sizeof(Image)), *out = calloc(IMAGES, sizeof(Image));
  for (int n = 0; n < IMAGES; n++)
    for (int y = 0; y < SIDE; y++)
      for (int x = 0; x < SIDE; x++) in[n][y][x] = (x ^ y ^ n) & 255;
#pragma acc parallel loop collapse(3) copyin(in[0 : IMAGES]) copy(out[0 : IMAGES])
  for (int n = 0; n < IMAGES; n++)
    for (int y = 0; y <= SIDE - WINDOW; y++)
      for (int x = 0; x <= SIDE - WINDOW; x++) {
        float sum = 0;
        for (int v = 0; v < WINDOW; v++)
          for (int u = 0; u < WINDOW; u++) sum += in[n][y + v][x + u] * (1.0f / (WINDOW * WINDOW));
        out[n][y][x] = sum;
      }
  long histogram[257] = {0};
  for (int n = 0; n < IMAGES; n++)
    for (int y = 0; y < SIDE; y++)
      for (int x = 0; x < SIDE; x++) histogram[(int)out[n][y][x]]++;
  printf("%ld pixels are mid-grey\n", histogram[128]);
}
