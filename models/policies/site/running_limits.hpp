#pragma once

#include <map>
#include <unordered_set>

#include "models/policies/site/occupancy.hpp"

namespace egret::slurm {

/// Tests the site's limits over several jobs, and logs whom they hold.
class RunningLimits {
 public:
  struct Obstacle {
    const Quota* quota;
    std::string_view name;  ///< Slurm's.
  };

  /// `log` may be null.
  RunningLimits(HoldLog* log, bool names_limits) : log_(log), names_limits_(names_limits) {}

  /// The first limit that the job would break if it started now. With `can_pin`, it may share the nodes of others.
  static std::optional<Obstacle> against(const Candidate& job, const Machine& machine, bool can_pin);
  /// For a job that is not held, and that only some places keep within a limit on nodes: `wanted` if it is one of
  /// them, or else another.
  static std::optional<Allocation> confine(const Candidate& job, const Allocation& wanted, const Machine& machine);
  /// Counts (1) or takes back (-1) a job.
  static void charge(const Candidate& job, std::span<const NodeId> nodes, int sign);
  static void charge(StartedJob& job, const Cluster& cluster);

  void on_wait(const Candidate& job);
  void on_leave(const Candidate& job);
  /// Comes last at each instant.
  void log_holds(const Machine& machine, bool can_pin, Seconds now);

 private:
  /// Waiting jobs of which all or none are held.
  struct Alike {
    std::map<JobId, const Candidate*> jobs;
    std::set<JobId> unlogged;
  };

  HoldLog* log_;
  bool names_limits_;
  std::map<std::pair<const std::vector<Quota>*, const Kind*>, Alike> waiting_;
  std::unordered_set<JobId> logged_;
  std::size_t held_ = 0;
  Seconds since_ = 0;
};

}  // namespace egret::slurm
