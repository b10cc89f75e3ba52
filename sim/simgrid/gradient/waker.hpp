#pragma once

#include <map>
#include <vector>

#include "models/power/sleep.hpp"

namespace egret {

/// Wakes nodes for hunts, as a daemon would by wake-on-LAN: a sleeping node hears no message.
///
/// It wakes as many as the open hunts need, and all if a hunt then still takes too long, since sleeping nodes may cut
/// the others off. No node falls asleep while a hunt is open.
class Waker {
 public:
  Waker(Replay& replay, power::Sleep& sleep, Seconds patience);

  /// Returns when the hunt should begin.
  Seconds on_hunt(JobId job, const Grant& grant);
  void on_found(JobId job);

 private:
  struct Wanted {
    Grant grant;
    Seconds overdue_at;
  };

  Replay& replay_;
  power::Sleep& sleep_;
  Seconds patience_;
  std::map<JobId, Wanted> wanted_;
  std::vector<std::int64_t> cores_wanted_;  ///< By class.
};

}  // namespace egret
