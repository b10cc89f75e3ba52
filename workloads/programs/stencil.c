/* Heat spreads over a plate: a five-point stencil on two buffers that swap roles at every step. */
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 16000, STEPS = 20000 };

static void relax(long side, const double *now, double *next) {
#pragma omp parallel for
  for (long i = 1; i < side - 1; i++)
    for (long j = 1; j < side - 1; j++)
      next[i * side + j] =
          0.25 * (now[(i - 1) * side + j] + now[(i + 1) * side + j] + now[i * side + j - 1] + now[i * side + j + 1]);
}

int main(void) {
  const long cells = (long)SIDE * SIDE;
  double *now = malloc(cells * sizeof *now), *next = malloc(cells * sizeof *next);
  for (long i = 0; i < cells; i++) now[i] = next[i] = i < SIDE ? 100 : 0;
  for (int step = 0; step < STEPS; step++) {
    relax(SIDE, now, next);
    double *old = now;
    now = next;
    next = old;
  }
  double heat = 0;
  for (long i = 0; i < cells; i++) heat += now[i];
  printf("mean temperature %g\n", heat / cells);
}
