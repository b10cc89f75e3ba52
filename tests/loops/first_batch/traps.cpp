// Loops that a careless analysis would call independent.
#include <algorithm>
#include <functional>
#include <vector>

#include "../harness.h"

static int stride = 1, shift = 0;

static int by_value(const void* p, const void* q) { return shift = 1, *(const int*)p - *(const int*)q; }

static void changed_behind_the_back() {
  int two[2] = {2, 1}, step = 0, *alias = &step;
  qsort(two, 2, sizeof(int), by_value);
  for (int i = 0; i < N; i++) a[i + shift] = a[i] + 1;  // dependent
  *alias = 1;
  for (int i = 0; i < N; i++) b[i + step] = b[i] + 1;  // dependent
  int parsed = 0;
  sscanf("1", "%d", &parsed);
  for (int i = 0; i < N; i++) c[i + parsed] = c[i] + 1;  // dependent
  const std::function<void()> clear = [] { stride = 0; };
  clear();
  for (int i = 0; i < N; i++) x[i * stride] = i;  // dependent
}

static void changed_by_an_outer_loop() {
  int gap = 0, *to = b;
  for (int t = 0; t < 3; t++) {  // dependent
    for (int i = 0; i < N; i++) a[i + gap] = a[i] + 1;  // dependent
    for (int i = 0; i < N; i++) to[i + 1] = c[i] + t;  // dependent
    if (t == 1) gap = 1, to = c;
  }
}

struct Guard {
  int* counter;
  ~Guard() { ++*counter; }
};

struct Shape {
  virtual int next() { return 0; }
};

struct Counting : Shape {
  int count = 0;
  int next() override { return count++; }
};

static void hidden_calls() {
  int ended = 0, gap = 0;
  for (int i = 0; i < N; i++) {  // dependent
    Guard guard{&ended};
    a[i] = ended;
  }
  Counting counting;
  Shape& shape = counting;
  for (int i = 0; i < N; i++) b[i] = shape.next();  // dependent
  try {
    gap = 1;
    if (unknown(1)) throw 1;
    gap = 0;
  } catch (int) {
  }
  for (int i = 0; i < N; i++) c[i + gap] = c[i] + 1;  // dependent
  auto numbering = [next = 0]() mutable { return next++; };
  for (int i = 0; i < N; i++) x[i] = numbering();  // dependent
}

static void moved_elements() {
  std::vector<int> u(a, a + N + 1), v(b, b + N + 1);
  int* old = u.data();
  u.swap(v);
  for (int i = 0; i < N; i++) old[i + 1] = v[i];  // dependent
  std::vector<bool> bits(N);
  for (int i = 0; i < N; i++) bits[i / 2] = i % 2;  // dependent
  std::vector<int*> views(N, c);
  for (int i = 0; i < N; i++) views[i][0] = i;  // dependent
  std::vector<int> own(N + 1, 1);
  int* before = own.data();
  std::vector<int> taken = std::move(own);
  for (int i = 0; i < N; i++) before[i + 1] = taken[i] + 1;  // dependent
  result = v[N] + 1000 * bits[0] + 10000 * taken[N];
}

static void wrapping() {
  for (unsigned i = 0; i < N; i++)  // dependent
    if (i - 2 >= 100u) a[0] = i;
  for (unsigned i = 0; i < N; i++) b[i * 0x80000000u / 0x80000000u] = i;  // dependent
  for (int i = -3; i < 4; i++) c[10 + i / 2 * 2 + i % 2 * (i < 0 ? -1 : 1)] = i;  // dependent
  for (int i = -3; i < 4; i++) x[10 + i / 3] = i;  // dependent
  for (int i = 0; i < N; i++) y[(int)(i * 0.5)] = i;  // dependent
  for (int i = 0; i < N; i++) m[0][(bool)i] = i;  // dependent
}

static void tables() {
  int* rows[4];
  int* last = b;
  for (int i = 0; i < 4; i++) {  // dependent
    if (i % 2 == 0) last = new int[2]();
    rows[i] = last;
  }
  for (int i = 0; i < 4; i++) rows[i][0] = i;  // dependent
  int order[4] = {0, 1, 2, 3};
  order[unknown(1)] = 0;
  for (int i = 0; i < 4; i++) a[order[i]] = i;  // dependent
  int *own[4], *copy[4];
  for (int i = 0; i < 4; i++) own[i] = new int[2]();  // independent
  memcpy(copy, own, sizeof own);
  for (int i = 0; i < 3; i++) copy[i + 1][0] = own[i][0] + 1;  // dependent
  result = rows[0][0] + 10 * own[3][0];
}

int main() {
  RUN(changed_behind_the_back), RUN(changed_by_an_outer_loop), RUN(hidden_calls), RUN(moved_elements), RUN(wrapping);
  RUN(tables);
}
