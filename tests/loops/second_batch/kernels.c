#include "../harness.h"

#define MIN(p, q) ((p) < (q) ? (p) : (q))
#define MAX(p, q) ((p) > (q) ? (p) : (q))
#define AT(v, i, j) v[(i) * (side + 2) + (j)]

static void shortest_paths(void) {
  for (int i = 0; i < N; i++)  // independent
    for (int j = 0; j < N; j++) m[i][j] = i == j ? 0 : abs(m[i][j]) + 1;  // independent
  for (int k = 0; k < 4; k++)  // dependent
    for (int i = 0; i < N; i++)  // independent
      if (i != k)
        for (int j = 0; j < N; j++)  // independent
          if (j != k) m[i][j] = MIN(m[i][j], m[i][k] + m[k][j]) + k;
}

static void cholesky_like(void) {
  int n = unknown(6), i, j, k;
  for (j = 0; j < n; j++) {  // dependent
    for (k = 0; k < j; k++) m[j][j] -= m[j][k] % 3;  // independent
    for (i = j + 1; i < n; i++) {  // independent
      for (k = 0; k < j; k++) m[i][j] -= m[i][k] * m[j][k] % 5;  // independent
      m[i][j] += m[j][j];
    }
  }
}

static void wavefront(void) {
  for (int d = 2; d <= 2 * (N - 1); d++)  // dependent
    for (int i = MAX(1, d - N + 1); i <= MIN(N - 1, d - 1); i++)  // independent
      m[i][d - i] = (m[i - 1][d - i] + m[i][d - i - 1]) % 100;
}

static void red_black(void) {
  for (int colour = 0; colour < 2; colour++)  // dependent
    for (int i = 1; i < N - 1; i++)  // independent
      for (int j = 1 + (i + colour) % 2; j < N - 1; j += 2)  // independent
        m[i][j] = m[i - 1][j] + m[i + 1][j] + m[i][j - 1] + m[i][j + 1];
}

static void padded(void) {
  int side = unknown(6);
  for (int i = 1; i <= side; i++)  // independent
    for (int j = 1; j <= side; j++) AT(a, i, j) = AT(b, i - 1, j) + AT(b, i, j + 1);  // independent
  for (int i = 1; i <= side; i++)  // dependent
    for (int j = 1; j <= side; j++) AT(c, i, j) += AT(c, i - 1, j);  // independent
  for (int j = 1; j <= side; j++)  // independent
    for (int i = 1; i <= side; i++) AT(x, i, j) += AT(x, i - 1, j);  // dependent
}

static void butterflies(void) {
  for (int half = 1; half < 16; half *= 2)  // dependent
    for (int start = 0; start < 32; start += 2 * half)  // independent
      for (int k = 0; k < half; k++) {  // independent
        int low = a[start + k], high = a[start + k + half];
        a[start + k] = low + high * half;
        a[start + k + half] = low - high + 1;
      }
}

static void packed_triangle(void) {
  for (int i = 0; i < 10; i++)  // independent
    for (int j = 0; j <= i; j++) a[i * (i + 1) / 2 + j] = m[i][j];  // independent
  for (int i = 0; i < 9; i++) b[i * i] = i;  // independent
  for (int i = 0; i < 9; i++) c[(i - 4) * (i - 4)] = i;  // dependent
}

static void sparse(void) {
  int first[5] = {0, 3, 3, 7, unknown(12)};
  for (int row = 0; row < 4; row++) {  // independent
    double sum = 0;
    for (int k = first[row]; k < first[row + 1]; k++) sum += b[k] * x[c[k] + 15];  // independent
    y[row] = sum;
  }
  for (int row = 0; row < 4; row++)  // dependent
    for (int k = first[row]; k < first[row + 1]; k++) a[k % 2] = row * 100 + k;  // dependent
}

static void tiled_product(void) {
  int n = unknown(20), c1, c2, c3, c4, c5;
  for (c1 = 0; c1 <= ((n - 1) * 8 < 0 ? -((-(n - 1) + 8 - 1) / 8) : (n - 1) / 8); c1++)  // independent
    for (c2 = 0; c2 <= (n - 1) / 8; c2++)  // independent
      for (c3 = 8 * c1; c3 <= MIN(8 * c1 + 7, n - 1); c3++)  // independent
        for (c4 = 0; c4 < n; c4++)  // dependent
          for (c5 = 8 * c2; c5 <= MIN(8 * c2 + 7, n - 1); c5++)  // independent
            m[c3][c5] = m[c3][c5] / 2 + w[c3][c4] * w[c4][c5];
}

static void scratch_row(void) {
  int row[N];
  for (int i = 0; i < N; i++) {  // independent
    for (int j = 0; j < N; j++) row[j] = m[i][j] * 2;  // independent
    for (int j = 0; j < N; j++) m[i][j] = row[N - 1 - j];  // independent
  }
}

static void sorting(void) {
  for (int phase = 0; phase < 4; phase++)  // dependent
    for (int i = phase & 1; i + 1 < N; i += 2)  // independent
      if (a[i] > a[i + 1]) {
        int held = a[i];
        a[i] = a[i + 1], a[i + 1] = held;
      }
  for (int i = 0; i + 1 < N; i++)  // dependent
    if (b[i] > b[i + 1]) {
      int held = b[i];
      b[i] = b[i + 1], b[i + 1] = held;
    }
}

static void sieve(void) {
  for (int p = 2; p * p < 4 * N; p++)  // dependent
    if (c[p] != 99)
      for (int k = p * p; k < 4 * N; k += p) c[k] = 99, b[k] = p;  // independent
}

static void escape_times(void) {
  for (int i = 0; i < N; i++) {  // independent
    double z = 0;
    int steps = 0;
    while (z < 4 && steps < 50) z = z * z + i / 20.0, steps++;  // dependent
    a[i] = steps;
  }
}

static void moments(void) {
  struct { double sum, squares; int top; } stats = {0, 0, 0};
  int previous = N - 1;
  for (size_t i = 0; i < N; i++) {  // independent
    stats.sum += x[i];
    stats.squares += pow(x[i], 2);
    stats.top = MAX(stats.top, a[i]);
  }
  for (int i = 0; i < N; i++) {  // dependent
    b[i] = c[i] + c[previous];
    previous = i;
  }
  for (short i = 0; i < N; i++) c[i] = i;  // independent
  for (unsigned i = N; i-- > 0;) a[i] = a[i + N];  // independent
  result = stats.sum + stats.squares + stats.top;
}

int main(void) {
  RUN(shortest_paths), RUN(cholesky_like), RUN(wavefront), RUN(red_black), RUN(padded), RUN(butterflies);
  RUN(packed_triangle), RUN(sparse), RUN(tiled_product), RUN(scratch_row), RUN(sorting), RUN(sieve);
  RUN(escape_times), RUN(moments);
}
