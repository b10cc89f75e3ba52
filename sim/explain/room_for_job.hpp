#pragma once

#include <optional>

#include "models/planner/machine.hpp"
#include "sim/explain/wait_analysis.hpp"

namespace egret {

/// What one job could have had, as other jobs come and go. The planner's machine says what fits.
class RoomForJob {
 public:
  RoomForJob(const PastSchedule& schedule, const JobRequest& job);
  RoomForJob(const RoomForJob&) = delete;
  RoomForJob& operator=(const RoomForJob&) = delete;

  bool could_use(ClassId node_class) const { return std::ranges::count(demand_.classes(), node_class) > 0; }
  /// A sign of 1 takes what the other job holds, and -1 gives it back.
  void add(const PastJob& other, int sign);
  /// Nothing if the job fits.
  std::optional<WaitCause> shortage(Seconds now);

 private:
  /// The job with less and less left out of its request, and what is short if that does not fit.
  struct Trial {
    WaitCause cause;
    JobShape shape;
    Demand demand{};
  };

  Machine machine_;
  const JobRequest& job_;
  Demand demand_;
  std::array<Trial, 4> trials_;
};

}  // namespace egret
