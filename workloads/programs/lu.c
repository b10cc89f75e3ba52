/* Solves A x = b by elimination without pivoting. Each column waits for the one before; its rows do not wait. */
#include <stdio.h>
#include <stdlib.h>

static void eliminate(int n, double a[n][n], double b[n]) {
  for (int k = 0; k < n; k++) {
#pragma omp parallel for
    for (int i = k + 1; i < n; i++) {
      double factor = a[i][k] / a[k][k];
      for (int j = k + 1; j < n; j++) a[i][j] -= factor * a[k][j];
      b[i] -= factor * b[k];
    }
  }
}

static void substitute(int n, double a[n][n], double b[n]) {
  for (int i = n - 1; i >= 0; i--) {
    for (int j = i + 1; j < n; j++) b[i] -= a[i][j] * b[j];
    b[i] /= a[i][i];
  }
}

int main(void) {
  const int n = 40000;
  double(*a)[n] = malloc(n * sizeof *a);
  double *b = malloc(n * sizeof *b);
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) a[i][j] = i == j ? n : 1.0 / (1 + i + j);
    b[i] = 1;
  }
  eliminate(n, a, b);
  substitute(n, a, b);
  printf("x[0] = %g\n", b[0]);
}
