#include <algorithm>
#include <array>
#include <vector>

#include "../harness.h"

namespace {

void vectors() {
  std::vector<int> u(a, a + N), v(N), grown;
  for (std::size_t i = 0; i < u.size(); ++i) v[i] = u[i] + 1;  // independent
  for (int i = 1; i < N; i++) u[i] += u[i - 1];                // dependent
  for (int& each : v) each *= 2;                               // independent
  for (auto it = v.begin(); it != v.end(); ++it) *it += 1;     // independent
  for (const int each : v) result += each;                     // independent
  for (int i = 0; i < N; i++) grown.push_back(i);              // dependent
  std::vector<int>& same = v;
  for (int i = 1; i < N; i++) same.at(i) = v[i - 1];  // dependent
  result += u.back() + grown.front() + v.back();
}

void nested() {
  const int n = unknown(6);
  std::vector<std::vector<int>> now(n, std::vector<int>(n, 1)), next = now;
  for (int t = 0; t < 3; t++) {                                                    // dependent
    for (int i = 1; i < n; i++)                                                    // independent
      for (int j = 1; j < n; j++) next[i][j] = now[i - 1][j] + now[i][j - 1] + t;  // independent
    std::swap(now, next);
  }
  for (int i = 0; i < n; i++) next[i].push_back(i);        // independent
  for (int i = 1; i < n; i++) now[i][0] += now[i - 1][0];  // dependent
  result = now[n - 1][0] + now[n - 1][n - 1];
}

template <class T>
class Grid {
 public:
  Grid(int rows, int columns) : columns_(columns), cells_(new T[rows * columns]()) {}
  ~Grid() { delete[] cells_; }
  T& operator()(int i, int j) { return cells_[i * columns_ + j]; }
  int columns() const { return columns_; }

 private:
  int columns_;
  T* cells_;
};

void classes() {
  const int n = unknown(6);
  Grid<int> first(n, n), second(n, n);
  for (int i = 0; i < n; i++)                                                  // independent
    for (int j = 0; j < first.columns(); j++) first(i, j) = second(j, i) + i;  // independent
  for (int i = 1; i < n; i++) first(i, 0) += first(i - 1, 0);                  // dependent
  result = first(n - 1, 0);
}

void arrays_and_lambdas() {
  std::array<int, N> values{};
  int best = 0, calls = 0;
  const auto twice = [&](int i) { values[i] = 2 * a[i]; };
  const auto counted = [&](int i) { b[i] = calls++; };
  for (int i = 0; i < N; i++) twice(i);                         // independent
  for (int i = 0; i < N; i++) counted(i);                       // dependent
  for (const int value : values) best = std::max(best, value);  // independent: best (max)
  for (int i = 0; i < N; i++) std::swap(a[i], c[i]);            // independent
  for (int i = 1; i < N; i++) std::swap(c[i], c[i - 1]);        // dependent
  result = best;
}

}  // namespace

int main() { RUN(vectors), RUN(nested), RUN(classes), RUN(arrays_and_lambdas); }
