#include "sim/workload/lublin.hpp"

#include <algorithm>
#include <bit>
#include <boost/random/gamma_distribution.hpp>
#include <boost/random/uniform_01.hpp>
#include <cmath>
#include <numeric>

namespace egret::lublin {
namespace {

constexpr int kHalfHours = 48;
constexpr Seconds kHalfHour = 1800;
constexpr Seconds kDay = kHalfHours * kHalfHour;

double uniform(Random& random) { return boost::random::uniform_01<double>()(random); }

double gamma(Random& random, double shape, double scale) {
  return boost::random::gamma_distribution<double>(shape, scale)(random);
}

Seconds draw_from_mixture(Random& random, double short_share) {
  constexpr double kLongestLog = 12;
  while (true) {
    const double log_time = uniform(random) < short_share ? gamma(random, 4.2, 0.94) : gamma(random, 312, 0.03);
    if (log_time <= kLongestLog) return std::floor(std::exp(log_time));
  }
}

/// The mass of gamma(8.1737, 3.9631) within a half of `centre`, up to a constant, by Simpson's rule.
double half_hour_weight(int centre) {
  const auto density = [](double x) { return std::pow(x, 8.1737 - 1) * std::exp(-x / 3.9631); };
  return density(centre - 0.5) + 4 * density(centre) + density(centre + 0.5);
}

}  // namespace

int draw_size(Random& random, int processors) {
  constexpr double kSerialShare = 0.244;
  constexpr double kPowerOfTwoShare = 0.576;
  constexpr double kLow = 0.8;
  constexpr double kLowStageShare = 0.86;
  const double kind = uniform(random);
  if (kind < kSerialShare || processors == 1) return 1;

  const double high = std::log2(processors);
  const double middle = std::max(kLow, high - 2.5);
  const bool is_low = uniform(random) < kLowStageShare;
  const double log_size = std::lerp(is_low ? kLow : middle, is_low ? middle : high, uniform(random));
  if (kind >= kSerialShare + kPowerOfTwoShare) return static_cast<int>(std::lround(std::exp2(log_size)));
  return static_cast<int>(std::min(1U << std::lround(log_size), std::bit_floor(static_cast<unsigned>(processors))));
}

Seconds draw_run_time(Random& random, int size) { return draw_from_mixture(random, 0.78 - 0.0054 * size); }

Seconds draw_long_run_time(Random& random) { return draw_from_mixture(random, 0); }

Seconds draw_gap(Random& random) {
  constexpr double kLongestLog = 13;
  while (true) {
    const double log_gap = gamma(random, 10.2303 * 1.0225, 0.4871);
    if (log_gap <= kLongestLog) return std::exp(log_gap);
  }
}

DailyCycle::DailyCycle() : activity_before_(kHalfHours + 1) {
  constexpr int kQuietest = 11;  // The model counts half-hours from 1, and its day starts with this one.
  for (int i = kQuietest; i < kQuietest + kHalfHours; ++i)
    activity_before_[(i - 1) % kHalfHours + 1] = half_hour_weight(i);
  std::partial_sum(activity_before_.begin(), activity_before_.end(), activity_before_.begin());
  const double total = activity_before_.back();
  for (Seconds& activity : activity_before_) activity = activity / total * kDay;
}

Seconds DailyCycle::time_at(Seconds activity) const {
  const Seconds today = std::fmod(activity, kDay);
  const auto after = std::ranges::upper_bound(activity_before_, today);
  const double fraction = (today - after[-1]) / (after[0] - after[-1]);
  return activity - today + (static_cast<double>(after - 1 - activity_before_.begin()) + fraction) * kHalfHour;
}

Seconds DailyCycle::activity_at(Seconds time) const {
  const Seconds today = std::fmod(time, kDay);
  const auto index = static_cast<int>(today / kHalfHour);
  return time - today + std::lerp(activity_before_[index], activity_before_[index + 1], today / kHalfHour - index);
}

}  // namespace egret::lublin
