#include "sim/output/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace egret {
namespace {

constexpr Seconds kShortestCountedRun = 10;
constexpr double kWideShareOfMachine = 0.25;

/// A weighted mean, 0 when there is nothing to average.
class Mean {
 public:
  void add(double value, double weight = 1) {
    sum_ += value * weight;
    weight_ += weight;
  }
  bool empty() const { return weight_ == 0; }
  double value() const { return empty() ? 0 : sum_ / weight_; }

 private:
  double sum_ = 0;
  double weight_ = 0;
};

/// Calls visit(request, record, wait) for each job that ran and is not warm-up.
template <class Visitor>
void for_each_measured(const Workload& workload, const Outcome& outcome, Visitor visit) {
  for (const Job& job : workload.jobs) {
    const JobRecord& record = outcome.records[job.request.id];
    if (record.ran() && job.request.submit >= workload.measured_from) {
      visit(outcome.as_run(job.request), record, record.start - job.request.submit);
    }
  }
}

/// Nearest-rank percentiles. Reorders `values`.
Json percentiles(std::vector<double>& values) {
  Json found;
  auto sorted_until = values.begin();
  for (const auto& [name, percent] : {std::pair{"p50", 50U}, {"p90", 90}, {"p99", 99}, {"max", 100}}) {
    found[name] = 0.0;
    if (values.empty()) continue;
    const auto rank = values.begin() + static_cast<std::ptrdiff_t>((values.size() * percent + 99) / 100 - 1);
    std::nth_element(sorted_until, rank, values.end());
    found[name] = *rank;
    sorted_until = rank;
  }
  return found;
}

void add_counts(Json& summary, const Workload& workload, const Outcome& outcome) {
  const auto completed = std::ranges::count(outcome.records, JobState::kCompleted, &JobRecord::state);
  summary["jobs"] = {{"read", workload.jobs.size() + workload.skipped.size()},
                     {"completed", completed},
                     {"killed", std::ranges::count_if(outcome.records, &JobRecord::ran) - completed},
                     {"rejected", outcome.rejected.size()},
                     {"skipped", workload.skipped.size()}};
  summary["repairs"] = workload.repairs;
  summary["skips"] = count_by_reason(workload.skipped);
  summary["rejections"] = count_by_reason(outcome.rejected);
}

void add_means(Json& summary, const Workload& workload, const Cluster& cluster, const Outcome& outcome) {
  Mean wait;
  Mean slowdown;
  Mean turnaround;
  Mean response;
  Mean error;
  double cost = 0;
  for_each_measured(workload, outcome, [&](const JobRequest& job, const JobRecord& record, Seconds waited) {
    wait.add(waited);
    slowdown.add(bounded_slowdown(waited, record.run_time));
    turnaround.add(waited + record.run_time);
    response.add(waited + record.run_time, job.cores * record.run_time);
    const Seconds expected = std::max(cluster.duration(record.estimate, record.slowest_class), kShortestCountedRun);
    error.add(std::abs(std::log2(expected / std::max(record.run_time, kShortestCountedRun))));
    cost += job_cost(cluster, outcome.cores(record), record.run_time);
  });
  summary["mean_wait"] = wait.value();
  summary["mean_bounded_slowdown"] = slowdown.value();
  summary["mean_turnaround"] = turnaround.value();
  summary["area_weighted_response"] = response.value();
  summary["estimate_error"] = error.value();
  summary["cost"] = cost;
}

void add_percentiles(Json& summary, const Workload& workload, const Outcome& outcome) {
  std::vector<double> values;
  values.reserve(workload.jobs.size());
  for_each_measured(workload, outcome, [&](auto& /*job*/, auto& /*record*/, Seconds wait) { values.push_back(wait); });
  summary["wait"] = percentiles(values);
  summary["max_wait"] = summary["wait"]["max"];
  summary["wait"].erase("max");
  values.clear();
  for_each_measured(workload, outcome, [&](auto& /*job*/, const JobRecord& record, Seconds wait) {
    values.push_back(bounded_slowdown(wait, record.run_time));
  });
  summary["bounded_slowdown"] = percentiles(values);
}

void add_fairness(Json& summary, const Workload& workload, const Cluster& cluster, const Outcome& outcome) {
  std::vector<Mean> users(workload.users.size());
  Mean narrow;
  Mean wide;
  for_each_measured(workload, outcome, [&](const JobRequest& job, const JobRecord& record, Seconds wait) {
    const double slowdown = bounded_slowdown(wait, record.run_time);
    if (job.user) users[*job.user].add(slowdown);
    (job.cores > kWideShareOfMachine * cluster.core_count() ? wide : narrow).add(slowdown);
  });
  Mean plain;
  Mean squared;
  for (const Mean& user : users) {
    if (user.empty()) continue;
    plain.add(user.value());
    squared.add(user.value() * user.value());
  }
  summary["fairness"] = {{"users", plain.empty() ? 1 : plain.value() * plain.value() / squared.value()},
                         {"wide_to_narrow", wide.empty() || narrow.empty() ? 1 : wide.value() / narrow.value()}};
}

void add_utilization(Json& summary, const Workload& workload, const Cluster& cluster, const Outcome& outcome) {
  Seconds begin = kNever;
  Seconds end = -kNever;
  for_each_measured(workload, outcome, [&](const JobRequest& job, const JobRecord& record, Seconds /*wait*/) {
    begin = std::min(begin, job.submit);
    end = std::max(end, record.start + record.run_time);
  });
  const Seconds makespan = std::max(end - begin, 0.0);
  double work = 0;  // core seconds in [begin, end), warm-up jobs' included
  const auto add = [&](const JobRecord& record) {
    const Seconds busy = std::min(record.start + record.run_time, end) - std::max(record.start, begin);
    int cores = 0;
    for (const CoreRange& range : outcome.cores(record)) cores += range.size();
    if (busy > 0) work += busy * cores;
  };
  for (const JobRecord& record : outcome.records) {
    if (record.ran()) add(record);
  }
  for (const LostAttempt& lost : outcome.lost_attempts) add(lost.record);
  summary["makespan"] = makespan;
  summary["utilization"] = makespan > 0 ? work / (makespan * cluster.core_count()) : 0;
}

}  // namespace

double bounded_slowdown(Seconds wait, Seconds run_time) {
  return std::max(1.0, (wait + run_time) / std::max(run_time, kShortestCountedRun));
}

double job_cost(const Cluster& cluster, std::span<const CoreRange> cores, Seconds run_time) {
  double hourly = 0;
  for (const CoreRange& range : cores) {
    const NodeClass& nodes = cluster.classes()[cluster.class_of_core(range.begin)];
    if (nodes.price > 0) hourly += nodes.price * range.size() / nodes.cores;
  }
  return hourly * run_time / 3600;
}

std::map<std::string, std::int64_t> count_by_reason(const std::vector<DroppedJob>& jobs) {
  std::map<std::string, std::int64_t> counts;
  for (const DroppedJob& job : jobs) ++counts[job.reason];
  return counts;
}

Json summarize(const Workload& workload, const Cluster& cluster, const Outcome& outcome) {
  Json summary{{"format_version", kSummaryFormatVersion}, {"workload", workload.name}};
  add_counts(summary, workload, outcome);
  add_means(summary, workload, cluster, outcome);
  add_percentiles(summary, workload, outcome);
  add_fairness(summary, workload, cluster, outcome);
  add_utilization(summary, workload, cluster, outcome);
  for (const auto& [name, metric] : outcome.metrics) {
    std::string pointer = "/" + name;
    std::ranges::replace(pointer, '.', '/');
    summary[Json::json_pointer(pointer)] = std::visit([](auto value) { return Json(value); }, metric);
  }
  return summary;
}

}  // namespace egret
