#pragma once

#include <cmath>
#include <cstdint>

#include "models/core/job.hpp"

namespace egret {

/// Makes ties exact. On nodes of speed 1.5, jobs of 100 s and 50 s end at 100 s, and not a rounding error before or
/// after a job that arrives then: a time within that error of a step of the grid becomes that step.
class TimeGrid {
 public:
  /// With steps of a millisecond over `divisions`.
  explicit TimeGrid(std::int64_t divisions = 1) : steps_per_second_(1000 * static_cast<double>(divisions)) {}

  Seconds snap(Seconds time) const {
    constexpr double kMostSteps = 0x1p46;  // Beyond this the error would be a fair part of a step.
    constexpr double kError = 0x1p-50;
    const double steps = time * steps_per_second_;
    const double whole = steps + kRoundsToWhole - kRoundsToWhole;
    return steps < kMostSteps && std::abs(steps - whole) <= kError * steps ? whole / steps_per_second_ : time;
  }

  /// Never before `start`.
  Seconds after(Seconds start, Seconds duration) const {
    const Seconds sum = start + duration;
    if (sum + kRoundsToWhole - kRoundsToWhole == sum) return sum;  // The usual case needs no division.
    const Seconds end = snap(sum);
    return duration > 0 && end > start ? end : sum;
  }

 private:
  static constexpr double kRoundsToWhole = 0x1.8p52;  ///< Adding it leaves no room for a fraction.

  double steps_per_second_;
};

}  // namespace egret
