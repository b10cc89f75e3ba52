/* Estimates pi from random points. Each stream has a generator of its own, so streams share only the count. */
#include <stdint.h>
#include <stdio.h>

enum { STREAMS = 4096, POINTS = 500000000 };

static double uniform(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (*state >> 11) * 0x1p-53;
}

int main(void) {
  long inside = 0;
#pragma omp parallel for reduction(+ : inside)
  for (int stream = 0; stream < STREAMS; stream++) {
    uint64_t state = 0x9e3779b97f4a7c15u * (stream + 1);
    for (int point = 0; point < POINTS; point++) {
      double x = uniform(&state), y = uniform(&state);
      if (x * x + y * y <= 1) inside++;
    }
  }
  printf("pi is about %.8f\n", 4.0 * inside / STREAMS / POINTS);
}
