#pragma once

#include <algorithm>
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
  Waker(Replay& replay, power::Sleep& sleep, Seconds patience)
      : replay_(replay), sleep_(sleep), patience_(patience), cores_wanted_(replay.machine().cluster().class_count()) {}

  /// Returns when the hunt should begin.
  Seconds on_hunt(JobId job, const Grant& grant) {
    const Cluster& cluster = replay_.machine().cluster();
    Seconds ready = replay_.now();
    for (const auto [id, cores] : grant) {
      cores_wanted_[id] += cores;
      const auto wanted = std::min<std::int64_t>(cores_wanted_[id], cluster.classes()[id].total_cores());
      ready = std::max(ready, sleep_.wake_cores(id, static_cast<int>(wanted)));
    }
    sleep_.keep_awake(true);
    wanted_[job] = {grant, ready + patience_};
    replay_.clock().at(ready + patience_, [this, job, nodes = cluster.node_count()] {
      if (!wanted_.contains(job) || wanted_.at(job).overdue_at > replay_.now()) return;
      for (NodeId node = 0; node < nodes; ++node) sleep_.wake(node);
    });
    return ready;
  }

  void on_found(JobId job) {
    for (const auto [id, cores] : wanted_.at(job).grant) cores_wanted_[id] -= cores;
    wanted_.erase(job);
    sleep_.keep_awake(!wanted_.empty());
  }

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
