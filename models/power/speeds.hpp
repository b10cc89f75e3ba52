#pragma once

#include <vector>

#include "models/power/meter.hpp"

namespace egret::power {

/// Each node's power state, as a policy sets it. A job goes at the pace of its slowest node.
class Speeds {
 public:
  Speeds(Replay& replay, Meter& meter);

  /// 0 is the class's own speed, and 1 the first of NodeClass::slower_states.
  int state(NodeId node) const { return states_[node]; }
  void set_state(NodeId node, int state);
  void on_start(const RunningJob& job);

 private:
  Replay& replay_;
  const Cluster& cluster_;
  Meter& meter_;
  std::vector<int> states_;
};

/// Slows all running jobs alike, and no more than keeps the cluster within a cap.
class Throttle {
 public:
  Throttle(Replay& replay, Meter& meter);

  /// The cap must be above the idle power.
  void keep_within(double cap);

 private:
  Replay& replay_;
  const Cluster& cluster_;
  Meter& meter_;
  std::vector<double> bends_;  ///< The rates below 1 of all states, highest first, and 0.
  double rate_ = 1;
};

}  // namespace egret::power
