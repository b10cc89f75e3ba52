#pragma once

#include <vector>

#include "models/core/job.hpp"
#include "models/core/random.hpp"

/// The workload model of Lublin and Feitelson (JPDC 63(11), 2003), with its parameters for all jobs together.
namespace egret::lublin {

int draw_size(Random& random, int processors);

/// Whole seconds, at least 1.
Seconds draw_run_time(Random& random, int size);

/// The run time of the model's long jobs, whatever their size.
Seconds draw_long_run_time(Random& random);

/// The gap between two arrivals, in seconds of an hour of average activity.
Seconds draw_gap(Random& random);

/// Converts between the time of day and activity: the seconds of average activity since the first midnight.
class DailyCycle {
 public:
  DailyCycle();

  Seconds time_at(Seconds activity) const;
  Seconds activity_at(Seconds time) const;

 private:
  std::vector<Seconds> activity_before_;  ///< Each half-hour, and the day's end.
};

}  // namespace egret::lublin
