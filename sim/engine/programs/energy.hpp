#pragma once

#include <map>
#include <vector>

#include "sim/engine/scheduler.hpp"

namespace egret {

/// Counts energy. A node that is up draws its idle power, and for each core that computes, that core's share of the way
/// to its busy power. A logged job computes on all of its cores for all of its time.
class EnergyMeter final : public Extension {
 public:
  static bool is_needed(const Scheduler& scheduler);

  /// For a workload of programs, make it before the network is built.
  explicit EnergyMeter(Scheduler& scheduler);

  /// For a job whose activities were simulated: what its attempt drew on top of idle power.
  void set_active_joules(JobId job, double joules);

  void on_job_event(JobEvent event, const JobRequest& job, std::string_view reason) override;
  void on_node_change(NodeId node, bool up) override;
  void report(Outcome& outcome) override;

 private:
  double active_joules(JobId job, const Outcome& outcome) const;
  double idle_joules() const;

  Scheduler& scheduler_;
  const Cluster& cluster_;
  Seconds origin_;
  bool asks_simgrid_;
  std::vector<std::optional<double>> simulated_joules_;  ///< By job. Empty for a plain log.
  double lost_joules_ = 0;                               ///< The active part of attempts that were requeued.
  double saved_joules_ = 0;                              ///< What nodes would have drawn during outages that are over.
  std::map<NodeId, Seconds> down_since_;
};

}  // namespace egret
