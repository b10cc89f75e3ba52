#pragma once

#include <memory>

#include "models/core/parameter.hpp"
#include "models/core/series.hpp"
#include "models/planner/policy.hpp"

namespace egret {

/// All that a policy may know of the carbon intensity to come.
class CarbonOutlook {
 public:
  static CarbonOutlook from_forecast(Series forecast) { return {std::move(forecast), false}; }
  /// It expects each day to be like the last 24 hours, and reads nothing after them.
  static CarbonOutlook from_past(Series actual) { return {std::move(actual), true}; }

  /// The expected integral from `now` to `time`.
  double integral_to(Seconds time, Seconds now) const;
  /// The first expected step after `time`, or kNever.
  Seconds next_step(Seconds time, Seconds now) const;

 private:
  CarbonOutlook(Series series, bool is_past) : series_(std::move(series)), is_past_(is_past) {}

  Series series_;
  bool is_past_;
};

/// Keeps each job from the policy until the time, within its patience, from which its request would emit least.
std::unique_ptr<Policy> shift_for_carbon(std::unique_ptr<Policy> policy, CarbonOutlook outlook,
                                         const Settings& settings);

}  // namespace egret
