// Two recordings are made and filtered apart, then correlated: a graph that forks and joins.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

using Signal = std::vector<float>;
constexpr long kSamples = 200'000'000;
constexpr long kTaps = 8192;
constexpr long kLags = 16384;

void record(Signal& signal, double pitch) {
  for (long i = 0; i < kSamples; ++i) signal[i] = std::sin(pitch * i) + 0.1 * std::sin(7.3 * pitch * i);
}

void smooth(const Signal& in, Signal& out) {
#pragma omp parallel for
  for (long i = kTaps; i < kSamples; ++i) {
    float sum = 0;
    for (long tap = 0; tap < kTaps; ++tap) sum += in[i - tap] * (kTaps - tap);
    out[i] = sum / kTaps;
  }
}

void remove_drift(Signal& signal) {
  float level = 0;
  for (float& sample : signal) {
    level += 0.001f * (sample - level);
    sample -= level;
  }
}

int main() {
  Signal left(kSamples), right(kSamples), smooth_left(kSamples), smooth_right(kSamples), match(kLags);
  record(left, 0.010);
  record(right, 0.011);
  smooth(left, smooth_left);
  smooth(right, smooth_right);
  remove_drift(smooth_left);
  remove_drift(smooth_right);
#pragma omp parallel for
  for (long lag = 0; lag < kLags; ++lag) {
    for (long i = 0; i < kSamples - kLags; ++i) match[lag] += smooth_left[i] * smooth_right[i + lag];
  }
  float best = 0;
  for (const float value : match) best = std::max(best, value);
  std::printf("best match %g\n", best);
}
