/* (A B) (C D) for dense matrices. The two inner products do not need each other. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 20000 };
typedef double (*Matrix)[N];

static Matrix filled(int seed) {
  Matrix m = malloc(N * sizeof *m);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) m[i][j] = (i * seed + j) % 17 / 17.0;
  return m;
}

static Matrix product(Matrix a, Matrix b) {
  Matrix c = calloc(N, sizeof *c);
#pragma omp parallel for
  for (int i = 0; i < N; i++)
    for (int k = 0; k < N; k++)
      for (int j = 0; j < N; j++) c[i][j] += a[i][k] * b[k][j];
  return c;
}

int main(void) {
  Matrix left = product(filled(2), filled(3));
  Matrix right = product(filled(5), filled(7));
  Matrix result = product(left, right);
  double trace = 0;
  for (int i = 0; i < N; i++) trace += result[i][i];
  printf("trace %g\n", trace);
}
