#pragma once

#include <cmath>

#include "models/core/job.hpp"

namespace egret::slurm {

/// Instants at equal intervals.
struct Timer {
  Seconds phase;  ///< Any one of them.
  Seconds period;

  /// The last at or before this time.
  Seconds last(Seconds time) const { return phase + std::floor((time - phase) / period) * period; }
  Seconds next(Seconds time) const { return last(time) + period; }
};

}  // namespace egret::slurm
