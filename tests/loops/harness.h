/* Data for the labelled loops. RUN prints a hash of it after a case, which shows whether the order mattered. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N 24
#define RUN(name) (reset(), name(), report(#name))

static int a[4 * N], b[4 * N], c[4 * N], m[N][N], w[N][N], cube[8][8][8];
static double x[4 * N], y[4 * N];
static long result;

/* A value that the analysis cannot know. */
static int unknown(int value) {
  volatile int hidden = value;
  return hidden;
}

static void fill(int *values, int count, unsigned seed) {
  for (int i = 0; i < count; i++) values[i] = (int)((seed = seed * 1103515245u + 12345u) >> 16) % 41 - 15;
}

static void reset(void) {
  fill(a, 4 * N, 1), fill(b, 4 * N, 2), fill(c, 4 * N, 3);
  fill(&m[0][0], N * N, 4), fill(&w[0][0], N * N, 5), fill(&cube[0][0][0], 512, 6);
  for (int i = 0; i < 4 * N; i++) x[i] = b[i], y[i] = c[i];
  result = 0;
  srand(1);
}

static unsigned long hash(const void *data, size_t size) {
  unsigned long sum = 0;
  for (size_t i = 0; i < size; i++) sum = sum * 1000003 + ((const unsigned char *)data)[i];
  return sum;
}

static void report(const char *name) {
  printf("%s %ld %lx %lx %lx %lx %lx %lx %lx %lx\n", name, result, hash(a, sizeof a), hash(b, sizeof b), hash(c, sizeof c),
         hash(m, sizeof m), hash(w, sizeof w), hash(cube, sizeof cube), hash(x, sizeof x), hash(y, sizeof y));
}
