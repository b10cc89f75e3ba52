#include <assert.h>

#include "../harness.h"

static void private_scalars(void) {
  int t, j;
  for (int i = 0; i < N; i++) {  // independent: private: t
    t = a[i] + b[i];
    c[i] = t * t;
  }
  for (int i = 0; i < N; i++)  // independent: private: j
    for (j = 0; j < N; j++) m[i][j] += j;  // independent
  for (int i = 0; i < N; i++) {  // independent
    if (a[i] > 0) t = 1; else t = 2;
    b[i] = t;
  }
  for (int i = 0; i < N; i++) {  // independent
    int pair[2] = {a[i], b[i]};
    a[i] = pair[0] * pair[1];
  }
}

static void carried_scalars(void) {
  int t = 0, last = 0, k = 0;
  for (int i = 0; i < N; i++) {  // dependent: flow
    a[i] = t;
    t = b[i];
  }
  for (int i = 0; i < N; i++) {  // dependent
    if (b[i] > 0) t = b[i];
    c[i] = t;
  }
  for (int i = 0; i < N; i++) {  // dependent: after the loop
    last = b[i];
    x[i] = last;
  }
  result = last;
  for (int i = 0; i < N; i++)  // dependent
    if (b[i] > 0) y[k++] = i;
}

static void live_in_the_next_round(void) {
  int t = 0;
  for (int round = 0; round < 3; round++) {  // dependent
    c[round] = t;
    for (int i = 0; i < N; i++) {  // dependent
      t = a[i] + round;
      b[i] = t;
    }
  }
}

static void reductions(void) {
  int sum = 0, product = 1, most = -99, count = 0, all = 1, bits = 0;
  double least = 99, total = 0;
  for (int i = 0; i < N; i++) sum += a[i] * b[i];  // independent: sum (+)
  for (int i = 0; i < N; i++) total = total + x[i] - y[i];  // independent
  for (int i = 0; i < 4; i++) product *= a[i];  // independent: product (*)
  for (int i = 0; i < N; i++)  // independent: most (max)
    if (a[i] > most) most = a[i];
  for (int i = 0; i < N; i++) least = fmin(least, x[i]);  // independent: least (min)
  for (int i = 0; i < N; i++) least = y[i] < least ? y[i] : least;  // independent
  for (int i = 0; i < N; i++)  // independent
    if (a[i] > 0) count++;
  for (int i = 0; i < N; i++) all = all && a[i] < 100;  // independent
  for (int i = 0; i < N; i++) bits ^= a[i];  // independent
  for (int i = 0; i < N; i++)  // independent
    for (int j = 0; j < N; j++) c[i] += m[i][j];  // independent: c[i] (+)
  result = sum + product + most + count + all + bits + least + total;
}

static void not_reductions(void) {
  unsigned s = 1;
  int most = -99, where = 0, whole = 0;
  for (int i = 0; i < N; i++) s = s * 3 + a[i];  // dependent
  for (int i = 0; i < N; i++) s = a[i] - s;  // dependent
  for (int i = 0; i < N; i++) b[i] = s += a[i];  // dependent
  for (int i = 0; i < N; i++) {  // dependent
    s += a[i];
    s *= 3;
  }
  for (int i = 0; i < N; i++)  // dependent
    if (a[i] / 20 > most) most = a[i] / 20, where = i;
  for (int i = 0; i < N; i++) whole += (i % 2 ? 3.5 : -2.25) * (i - 11);  // dependent
  result = s + where + whole;
}

static void control(void) {
  int n = N, i = 0;
  for (int k = 0; k < N; k++) {  // dependent: early
    if (a[k] < -5) break;
    b[k] = 0;
  }
  for (int k = 0; k < N; k++) {  // independent
    if (a[k] < 0) continue;
    c[k] = 0;
  }
  for (int k = 0; k < N; k++) {  // independent
    if (a[k] < 0) goto negative;
    x[k] = 1;
    goto done;
  negative:
    x[k] = 2;
  done:;
  }
  for (int k = 0; k < N; k++) {  // independent
    assert(a[k] < 100);
    switch (a[k] & 3) {
      case 0: y[k] = 1; break;
      case 1: y[k] = 2;
      default: y[k] += 3;
    }
  }
  while (i < n) {  // independent
    a[i] += 1;
    i++;
  }
  do {  // independent
    b[i] = b[i + 2 * N];
  } while (++i < 2 * N);
  while (n--) c[n] = n;  // independent
  i = 0;
  while (a[i] > -10) b[i++] = 1;  // dependent: not known
  for (i = 1; i < N; i += a[i] > 0 ? 1 : 2) c[i] = 0;  // dependent
}

static int square(int v) { return v * v; }
static int fibonacci(int k) { return k < 2 ? k : fibonacci(k - 1) + fibonacci(k - 2); }
static void put(int *place, int v) { *place = v; }
static void shift(int i) { c[i + 1] = c[i]; }
static int ticket(void) {
  static int next;
  return next++;
}
static int find(int v) {
  for (int i = 0; i < N; i++)  // dependent: early
    if (a[i] > v) return i;
  return -1;
}

static void calls(void) {
  for (int i = 0; i < N; i++) x[i] = sqrt(fabs(y[i])) + square(i);  // independent
  for (int i = 0; i < N; i++) b[i] = fibonacci(i % 9) + find(i);  // independent
  for (int i = 0; i < N; i++) put(&a[i], i);  // independent
  for (int i = 0; i < N; i++) shift(i);  // dependent
  for (int i = 0; i < N; i++) m[0][i] = ticket();  // dependent
  for (int i = 0; i < N; i++) m[1][i] = rand();  // dependent: rand
  for (int i = 0; i < 3; i++) printf("%d\n", i);  // dependent: printf
  for (int i = 2; i < N; i++) memcpy(m[i], w[i], sizeof m[i]);  // independent
  for (int i = 1; i < N; i++) memcpy(w[i], w[i - 1], sizeof w[i]);  // dependent
}

int main(void) {
  RUN(private_scalars), RUN(carried_scalars), RUN(live_in_the_next_round), RUN(reductions), RUN(not_reductions);
  RUN(control), RUN(calls);
}
