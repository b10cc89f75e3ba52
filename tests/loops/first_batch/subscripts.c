#include <omp.h>

#include "../harness.h"

static void one_dimension(void) {
  for (int i = 0; i < N; i++) a[i] = b[i] + c[i];  // independent
  for (int i = 0; i < N; i++) a[i] = a[i] * 2;  // independent
#pragma omp parallel for
  for (int i = 1; i < N; i++) a[i] = a[i - 1] + 1;  // dependent: flow
  for (int i = 0; i < N; i++) b[i] = b[i + 1] + 1;  // dependent: anti
  for (int i = 0; i < N; i++) c[i / 2] = i;  // dependent: output
  for (int i = 0; i < N; i++) x[2 * i] = x[2 * i + 1];  // independent
  for (int i = 0; i < N; i++) y[2 * i + 1] = y[i] + 1;  // dependent: flow
}

static void bounds(void) {
  for (int i = 0; i < N; i++) a[i + N] = a[i];  // independent
  for (int i = 0; i <= N; i++) b[i + N] = b[i] + 1;  // dependent
  for (int i = 0; i < N / 2; i++) c[i] = c[N - 1 - i];  // independent
  for (int i = 0; i < N; i++) x[i] = x[N - 1 - i] + 1;  // dependent
  for (int i = 1; i < N; i++) y[i] = y[0] + i;  // independent
  for (int i = 0; i < N; i++) a[i] = a[i] + a[0];  // dependent
}

static void symbolic(void) {
  int n = unknown(N), k = unknown(3);
  for (int i = 0; i < n; i++) a[i + n] = a[i];  // independent
  for (int i = 0; i < n; i++) b[i + k] = b[i] + 1;  // dependent
  for (int i = 0; i < n; i += k) c[i] += 1;  // independent
  for (int i = n - 1; i >= 0; i--) x[i] = y[i];  // independent
  for (int i = n - 1; i > 0; i -= 2) y[i] = y[i - 1];  // independent
  for (int i = n - 1; i > 1; i -= 2) y[i] = y[i - 2] + 1;  // dependent
  for (int i = 0; i < n; i++) m[0][i * (k - 3)] = i;  // dependent
  for (int i = 0; i < n / 2; i++) {  // independent
    int held = c[i];
    c[i] = c[n - 1 - i];
    c[n - 1 - i] = held;
  }
}

static void two_dimensions(void) {
  for (int i = 1; i < N; i++)  // dependent
    for (int j = 1; j < N; j++) m[i][j] = m[i - 1][j - 1] + 1;  // independent
  for (int i = 0; i < N; i++)  // independent
    for (int j = 1; j < N; j++) w[i][j] = w[i][j - 1] + 1;  // dependent
}

static void triangles(void) {
  for (int i = 0; i < N; i++)  // independent
    for (int j = 0; j < i; j++) m[i][j] = m[j][i];  // independent
  for (int i = 0; i < N; i++)  // dependent
    for (int j = 0; j < N; j++) w[i][j] = w[j][i] + 1;  // independent
}

static void out_of_row(void) {
  int(*rows)[8] = (int(*)[8])a;
  for (int i = 1; i < 8; i++)  // dependent
    for (int j = 0; j < 8; j++) *(rows[i] + j) = *(rows[i] + j - 1) + 1;  // dependent
}

static void linearized(void) {
  int n = unknown(8), p = unknown(6);
  for (int i = 0; i < n; i++)  // independent
    for (int j = 0; j < p; j++) a[i * p + j] += b[j * n + i];  // independent
  for (int i = 0; i < n; i++)  // dependent
    for (int j = 0; j <= p; j++) c[i * p + j] = i + j;  // independent
  int *flat = &cube[0][0][0];
  for (int i = 0; i < n; i++)  // independent
    for (int j = 0; j < p; j++)  // independent
      for (int k = 0; k < n; k++) flat[(i * p + j) * n + k] += k;  // independent
}

static void variable_length(void) {
  int n = unknown(6), p = unknown(7), grid[n][p];
  for (int i = 0; i < n; i++)  // independent
    for (int j = 0; j < p; j++) grid[i][j] = i + j;  // independent
  for (int j = 0; j < p; j++)  // independent
    for (int i = 1; i < n; i++) grid[i][j] += grid[i - 1][j];  // dependent
  result = grid[n - 1][p - 1];
  for (int i = 0; i < n; i++)  // independent
    for (int j = 0; j < p; j++) m[i][j] = 0;  // independent
}

static void remainders(void) {
  int n = unknown(N);
  for (int i = 0; i < n; i++) a[(i + 1) % n] = b[i];  // independent
  for (int i = 0; i < N; i++) b[i % 5] = i;  // dependent
  for (int i = 0; i < N; i++) c[i & 7] = i;  // dependent
  for (int t = 0; t < 3; t++)  // dependent
    for (int i = 1; i < N - 1; i++) m[(t + 1) % 2][i] = m[t % 2][i - 1] + m[t % 2][i + 1] + t;  // independent
  for (int i = 0; i < N * N; i++) w[i / N][i % N] += i;  // independent
}

static void guarded(void) {
  for (int i = 0; i < N; i++)  // independent
    if (i % 2 == 0) a[i] = a[i + 1];
  for (int i = 0; i < N; i++)  // independent
    if (i == 5) result = b[i];
  for (int i = 0; i < N; i++)  // dependent
    if (b[i] > 0) c[0] = i;
  for (int i = 0; i < N; i++)  // independent
    if (i != 7) x[i] -= x[7];
}

static void tiles(void) {
  int n = unknown(50);
  for (int first = 0; first < n; first += 8)  // independent
    for (int i = first; i < (first + 8 < n ? first + 8 : n); i++) a[i] += i;  // independent
  for (int first = 0; first < n; first += 8)  // dependent
    for (int i = first; i <= first + 8; i++) b[i] = first;  // independent
}

static void indirect(void) {
  static const int spread[6] = {0, 2, 4, 20, 22, 24}, repeated[6] = {0, 2, 4, 6, 2, 8};
  for (int i = 0; i < N; i++) a[i] = b[c[i] + 15];  // independent
  for (int i = 0; i < N; i++) b[c[i] + 15] = i;  // dependent
  for (int i = 0; i < 6; i++) x[spread[i]] = x[spread[i] + 1];  // independent
  for (int i = 0; i < 6; i++) y[spread[i]] = y[spread[i] + 16] + 1;  // dependent
  for (int i = 0; i < 6; i++) c[repeated[i]] = i;  // dependent
  for (int i = 0; i < 300; i++) (&m[0][0])[(unsigned char)i] = i;  // dependent
}

int main(void) {
  RUN(one_dimension), RUN(bounds), RUN(symbolic), RUN(two_dimensions), RUN(triangles), RUN(out_of_row);
  RUN(linearized), RUN(variable_length), RUN(remainders), RUN(guarded), RUN(tiles), RUN(indirect);
}
