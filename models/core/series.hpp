#pragma once

#include <vector>

#include "models/core/job.hpp"

namespace egret {

/// A quantity over time, such as a cap or a price. Each value holds until the next, and the first and last for ever.
class Series {
 public:
  struct Step {
    Seconds time;
    double value;
  };

  /// At least one step, by ascending time. With a `period`, they come again and again, before and after.
  explicit Series(std::vector<Step> steps, Seconds period = kNever);

  const std::vector<Step>& steps() const { return steps_; }
  double at(Seconds time) const { return steps_[locate(time).step].value; }
  /// The time of the first step after `time`, or kNever.
  Seconds next_step(Seconds time) const;
  /// In value x seconds.
  double integral(Seconds from, Seconds until) const { return integral_to(until) - integral_to(from); }

 private:
  struct Place {
    double rounds;   ///< Whole periods since the first step.
    Seconds within;  ///< The same moment in the first round.
    std::size_t step;
  };

  Place locate(Seconds time) const;
  double integral_to(Seconds time) const;

  std::vector<Step> steps_;
  Seconds period_;
  std::vector<double> integrals_;  ///< From the first step to each, and to the end of the period.
};

}  // namespace egret
