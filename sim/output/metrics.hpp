#pragma once

#include <memory>

#include "models/core/json.hpp"
#include "models/replay/outcome.hpp"

namespace egret {

inline constexpr int kSummaryFormatVersion = 1;

/// Each class's hourly node price, times the job's share of a node and its run time.
double job_cost(const Cluster& cluster, std::span<const CoreRange> cores, Seconds run_time);

std::map<std::string, std::int64_t> count_by_reason(const std::vector<DroppedJob>& jobs);

/// The counts and metrics of summary.json, which can be begun while the simulation goes on.
class Summary {
 public:
  Summary(const Workload& workload, const Cluster& cluster);
  ~Summary();

  /// For each job that ran in turn, from the first on, with its request as it ran.
  void add(const JobRequest& job, const JobRecord& record, std::span<const CoreRange> cores, const JobHistory& history);
  /// Adds the jobs that are left.
  Json finish(const Outcome& outcome);

 private:
  struct Tally;
  const Workload& workload_;
  const Cluster& cluster_;
  std::unique_ptr<Tally> tally_;
};

Json summarize(const Workload& workload, const Cluster& cluster, const Outcome& outcome);

/// Each entry has a `name`, which may be a shell pattern, which way is `better`, a `meaning`, and perhaps a `unit`.
const Json& metric_catalogue();
/// The first entry that matches. A figure over seeds is of the metric that it names.
const Json& catalogue_entry(std::string metric);

}  // namespace egret
