#include <stdint.h>

#include "../harness.h"

static void covariance(void) {
  int n = unknown(8), p = unknown(6);
  double mean[p];
  for (int j = 0; j < p; j++) {  // independent
    mean[j] = 0;
    for (int i = 0; i < n; i++) mean[j] += m[i][j];  // independent
  }
  for (int i = 0; i < p; i++)  // independent
    for (int j = i; j < p; j++) {  // independent
      w[i][j] = 0;
      for (int k = 0; k < n; k++) w[i][j] += (m[k][i] * n - mean[i]) * (m[k][j] * n - mean[j]) / 2;  // dependent
      w[j][i] = w[i][j];
    }
}

static void both_products(void) {
  for (int i = 0; i < N; i++) {  // dependent
    x[i] = 0;
    for (int j = 0; j < N; j++) {  // independent
      y[j] = y[j] / 2 + b[i] * m[i][j];
      x[i] += m[i][j] * c[j];
    }
  }
}

static void triangular_update(void) {
  for (int i = 0; i < 8; i++)  // dependent
    for (int j = 0; j < N; j++)  // independent
      for (int k = i + 1; k < 8; k++) w[i][j] += m[k][i] % 3 * w[k][j];  // independent
}

static void alternating_sweeps(void) {
  int i, j;
  for (i = 1; i < N - 1; i++) {  // independent
    w[i][0] = 0;
    for (j = 1; j < N - 1; j++) w[i][j] = m[j][i] - w[i][j - 1] / 2;  // dependent
    for (j = N - 2; j >= 1; j--) m[j][i] = w[i][j] + m[j + 1][i] / 2;  // dependent
  }
}

static void volumes(void) {
  for (int i = 1; i < 7; i++)  // dependent
    for (int j = 1; j < 7; j++)  // independent
      for (int k = 1; k < 7; k++) cube[i][j][k] = cube[i - 1][j + 1][k] + cube[i][j][k - 1];  // dependent
  for (int i = 0; i < 8; i++) m[i][i] = m[i][7 - i] + m[7 - i][i];  // independent
  for (int i = 0; i < 8; i++) w[i][i] = w[i][i + 1] + w[i + 1][i];  // independent
}

static void strides(void) {
  int n = unknown(20), middle = n / 2, step = unknown(2);
  for (int i = 0; i < middle; i++) a[i + middle] = a[i] + b[i];  // independent
  for (int i = 0; i < n; i += 5) b[i] += 1, b[i + 1] += 2, b[i + 4] = b[i + 3];  // independent
  for (int i = 0; i < n; i += 4) c[i + 4] = c[i] + 1;  // dependent
  for (int i = 0; i < n; i++) x[i * step] += y[i];  // independent
  for (int i = 0; i < n; i++) y[3 * i + 1] = y[6 * (i / 2)] + 1;  // independent
  for (int64_t i = n; i > 0; --i) m[0][i] = m[0][i - 1];  // dependent
  for (int i = 0, j = n - 1; i < j; i++, j--) m[1][i] = m[1][j];  // independent
}

static void running_values(void) {
  int k = 0, scale = 1, found = -1;
  double low = 1e9, high = -1e9, norm = 0;
  for (int i = 0; i < N; i++) {  // dependent
    a[i] = scale;
    scale = scale * 3 % 101;
  }
  for (int i = 0; i < N; i++) {  // independent
    k = 2 * i + 1;
    b[k] = b[k - 1];
  }
  for (int i = 0; i < N; i++)  // dependent
    if (c[i] > 0) found = i;
  for (int i = 0; i < N; i++) {  // independent
    if (x[i] < low) low = x[i];
    if (high <= x[i]) high = x[i];
    if (fabs(y[i]) > norm) norm = fabs(y[i]);
  }
  for (int i = 0; i < N; i++) {  // independent
    if (c[i] < 0) result -= c[i];
    else result += 2 * c[i];
  }
  result += found + low + high + norm;
}

static double integrand(double t) {
  double sum = 0, term = 1;
  for (int k = 1; k < 5; k++) sum += term *= t * k;  // dependent
  return sum;
}

static void axpy(int n, double factor, const double *from, double *to) {
  for (int i = 0; i < n; i++) to[i] += factor * from[i];  // independent
}

static void layered_calls(void) {
  int n = unknown(6);
  double area = 0;
  for (int i = 0; i < N; i++) area += integrand(i);  // independent
  for (int row = 0; row < n; row++) axpy(n, 2, x, y + row * n);  // independent
  for (int row = 1; row < n; row++) axpy(n, 1, x + (row - 1) * n, x + row * n);  // dependent
  result = area;
}

static void images(void) {
  int height = unknown(4), width = unknown(5);
  uint8_t *in = (uint8_t *)b, *out = calloc(3 * width * height, 1);
  for (int row = 0; row < height; row++)  // independent
    for (int column = 0; column < width; column++)  // independent
      for (int channel = 0; channel < 3; channel++)  // independent
        out[3 * (row * width + column) + channel] = 255 - in[3 * (row * width + column) + 2 - channel];
  for (int i = 0; i < 3 * width * height; i++) a[out[i] % 4] = i;  // dependent
  for (int row = 0; row < height; row++) {  // independent
    int *line = c + row * width;
    for (int column = 1; column < width; column++) line[column] += line[column - 1];  // dependent
  }
  for (int row = 0; row < height; row++)  // independent
    for (int column = 0; column < width; column++) x[(height - 1 - row) * width + column] = row;  // independent
  free(out);
}

static void knapsack(void) {
  for (int item = 1; item < 6; item++)  // dependent
    for (int room = 0; room < N; room++) {  // independent
      int weight = abs(a[item]) % 5 + 1;
      m[item][room] = m[item - 1][room];
      if (room >= weight && m[item - 1][room - weight] + 3 > m[item][room]) m[item][room] = m[item - 1][room - weight] + 3;
    }
  for (int room = N - 1; room >= 3; room--) b[room] += b[room - 3];  // dependent
}

static void nearest(void) {
  for (int i = 0; i < N; i++) {  // independent
    int best = 0;
    for (int k = 1; k < 6; k++)  // dependent
      if (abs(a[i] - b[k]) / 8 < abs(a[i] - b[best]) / 8) best = k;
    c[i] = best;
  }
  for (int i = 0; i < 8; i++)  // dependent
    for (int j = i + 1; j < 8; j++) {  // independent
      x[i] += y[j];
      x[j] = x[j] / 2 - y[i];
    }
}

int main(void) {
  RUN(covariance), RUN(both_products), RUN(triangular_update), RUN(alternating_sweeps), RUN(volumes), RUN(strides);
  RUN(running_values), RUN(layered_calls), RUN(images), RUN(knapsack), RUN(nearest);
}
