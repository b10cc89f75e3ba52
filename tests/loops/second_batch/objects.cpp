#include <complex>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "../harness.h"

struct Vec {
  double x = 0, y = 0;
  Vec operator+(const Vec& other) const { return {x + other.x, y + other.y}; }
  Vec operator*(double factor) const { return {x * factor, y * factor}; }
};

struct Body {
  Vec place, speed;
  void move(double dt) { place = place + speed * dt; }
};

class Field {
 public:
  explicit Field(int size) : size_(size), now_(size, 1), next_(size) {}
  void step() {
    for (int i = 1; i + 1 < size_; ++i) next_[i] = now_[i - 1] + now_[i + 1] + i;  // independent
    now_.swap(next_);
  }
  void sweep() {
    for (int i = 1; i + 1 < size_; ++i) now_[i] = now_[i - 1] + now_[i + 1];  // dependent
  }
  double probe() const { return now_[size_ - 2]; }

 private:
  int size_;
  std::vector<double> now_, next_;
};

static void bodies() {
  std::vector<Body> all(N);
  for (int i = 0; i < N; ++i) all[i].speed = {x[i], y[i]};  // independent
  for (auto& body : all) body.move(2);  // independent
  for (int i = 1; i < N; ++i) all[i].place = all[i - 1].place + all[i].speed;  // dependent
  Field field(unknown(N));
  field.step();
  field.sweep();
  result = all.back().place.x + field.probe();
}

template <class T>
static void scaled_add(std::span<T> to, std::span<T> from) {
  for (std::size_t i = 0; i < to.size(); ++i) to[i] += 2 * from[i];  // independent
}

template <class F>
static void each_index(int n, F action) {
  for (int i = 0; i < n; ++i) action(i);  // dependent
}

static void generic() {
  scaled_add(std::span<int>(a, N), std::span<int>(b + 1, N));
  each_index(N, [](int i) { c[i] = i; });
  each_index(N, [](int i) { x[i + 1] = x[i]; });
  auto owned = std::make_unique<int[]>(N);
  for (int i = 0; i < N; ++i) owned[i] = i;  // independent
  int* raw = new int[N];
  for (int i = 0; i < N; ++i) raw[i] = b[N - i];  // independent
  result = owned[3] + raw[4];
  delete[] raw;
}

static void standard_library() {
  std::mt19937 shared(1);
  std::map<int, int> last;
  std::string text(N, 'a');
  std::vector<std::complex<double>> waves(N);
  for (int i = 0; i < N; ++i) a[i] = shared() % 100;  // dependent
  for (int i = 0; i < N; ++i) {  // independent
    std::mt19937 own(i);
    b[i] = std::uniform_int_distribution<int>(0, 9)(own);
  }
  for (int i = 0; i < N; ++i) last[i % 3] = i;  // dependent
  for (std::size_t i = 0; i < text.size(); ++i) text[i] += i;  // independent
  for (int i = 0; i < N; ++i) waves[i] = std::complex<double>(i, 1) * 2.0;  // independent
  for (int i = 0; i < N; ++i) c[i] = std::accumulate(m[i], m[i] + N, 0);  // independent
  for (int i = 0; i < 3; ++i) std::cout << i << std::endl;  // dependent
  for (int i = 0; i < N; ++i) {  // independent
    std::vector<int> copy(w[i], w[i] + N);
    copy.push_back(i);
    x[i] = copy[2] + copy.back();
  }
  result = last[0] + text[5] + waves[2].real();
}

int main() { RUN(bodies), RUN(generic), RUN(standard_library); }
