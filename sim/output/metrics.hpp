#pragma once

#include <filesystem>
#include <memory>

#include "models/core/cluster.hpp"
#include "models/core/json.hpp"
#include "models/replay/outcome.hpp"
#include "models/replay/workload.hpp"

namespace egret {

inline constexpr int kSummaryFormatVersion = 1;

std::map<std::string, std::int64_t> count_by_reason(const std::vector<DroppedJob>& jobs);

/// The nearest-rank percentile, 0 of no values. It reorders them.
double percentile(std::vector<double>& values, std::ptrdiff_t percent);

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

/// What `egret inspect` tells of a workload on a cluster, without simulating it.
Json log_facts(const Workload& workload, const Cluster& cluster, const std::vector<DroppedJob>& rejected);

/// The CSV file that `egret.log_plot` draws: each job's submit, run_time, limit, cores and user.
void write_log_table(const Workload& workload, const std::filesystem::path& file);

}  // namespace egret
