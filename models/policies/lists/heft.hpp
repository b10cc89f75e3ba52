#pragma once

#include <unordered_map>

#include "models/policies/lists/list_scheduling.hpp"

namespace egret {

/// HEFT's upward rank: the longest way from a subprogram's start to its program's end, with the widths that the user
/// asks for, and with times and bandwidths averaged over the classes.
class ProgramRanks {
 public:
  explicit ProgramRanks(const PolicyContext& context);

  /// A plain logged job is a program of its own.
  Seconds of(const JobRequest& job);

 private:
  Seconds mean_time(const program::Subprogram& subprogram, const ProgramRun& run) const;

  ProgramView programs_;
  const Cluster& cluster_;
  Seconds time_per_byte_ = 0;
  std::unordered_map<const ProgramRun*, std::vector<Seconds>> by_run_;
};

/// Heterogeneous Earliest Finish Time (Topcuoglu, Hariri and Wu, 2002), for programs that arrive over time: the oldest
/// program first, within it the highest upward rank, each on the class where it ends first.
std::unique_ptr<Policy> make_heft(const PolicyContext& context);

}  // namespace egret
