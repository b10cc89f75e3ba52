#pragma once

#include <cmath>

namespace egret::program {

/// 0 at `low` or before, 1 at `high` or after, and even in between on a logarithmic scale.
inline double log_position(double value, double low, double high) {
  if (value <= low) return 0;
  return value >= high ? 1 : std::log(value / low) / std::log(high / low);
}

}  // namespace egret::program
