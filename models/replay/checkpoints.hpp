#pragma once

#include <unordered_map>

#include "models/replay/extension.hpp"

namespace egret {

/// Jobs save their work now and then, and go on from there when they are queued again.
///
/// A job's course is its work with the checkpoints between: an interval, a checkpoint, an interval, and so on, with
/// none at the end. All times are at the reference speed.
class Checkpoints final : public Extension {
 public:
  struct Rules {
    Seconds interval;  ///< Of work between two checkpoints.
    Seconds cost;      ///< Of writing one.
    Seconds restart;   ///< Of reading one. At most an interval and a cost, so that no attempt outlasts the limit.
  };

  Checkpoints(const Workload& workload, Rules rules) : workload_(workload), rules_(rules) {}

  Seconds course_of(Seconds work) const;
  /// What the next attempt has to do of that course.
  Seconds rest_of(JobId job, Seconds course) const;
  /// An attempt ends with `left` of the course to do, having taken `pace` seconds for each of the course. Returns how
  /// many of its seconds are saved.
  Seconds save(JobId job, Seconds course, Seconds left, double pace);

  /// Its limit grows as its run time does.
  bool admit(JobRequest& job) override;
  void report(Outcome& outcome) override;

 private:
  struct Saved {
    Seconds course = 0;
    Seconds time = 0;  ///< That this took.
  };

  Seconds period() const { return rules_.interval + rules_.cost; }

  const Workload& workload_;
  Rules rules_;
  std::unordered_map<JobId, Saved> saved_;
};

}  // namespace egret
