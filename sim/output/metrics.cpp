#include "sim/output/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <nlohmann/json.hpp>

namespace egret {
namespace {

constexpr Seconds kShortestCountedRun = 10;
constexpr std::size_t kJobsWorthAThread = 50'000;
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

/// Calls visit(request, record) for the jobs that ran and are not warm-up.
template <class Visitor>
void for_each_measured(const Workload& workload, const Outcome& outcome, Visitor visit) {
  for (const Job& job : workload.jobs) {
    const JobRecord& record = outcome.records[job.request.id];
    if (record.ran() && job.request.submit >= workload.measured_from) visit(outcome.as_run(job.request), record);
  }
}

/// How the jobs were served.
struct Service {
  Service(const Workload& workload, const Cluster& cluster, const Outcome& outcome) : users(workload.users.size()) {
    std::vector<double> slowdowns;
    slowdowns.reserve(workload.jobs.size());
    for_each_measured(workload, outcome, [&](const JobRequest& job, const JobRecord& record) {
      const Seconds waited = record.start - job.submit;
      const double slowed = slowdowns.emplace_back(bounded_slowdown(waited, record.run_time));
      slowdown.add(slowed);
      if (job.user) users[*job.user].add(slowed);
      (job.cores > kWideShareOfMachine * cluster.core_count() ? wide : narrow).add(slowed);
      const Seconds expected = std::max(cluster.duration(record.estimate, record.slowest_class), kShortestCountedRun);
      error.add(std::abs(std::log2(expected / std::max(record.run_time, kShortestCountedRun))));
    });
    slowdown_percentiles = percentiles(slowdowns);
  }

  Mean slowdown;
  Json slowdown_percentiles;
  std::vector<Mean> users;  ///< This and the next two are slowdowns.
  Mean narrow;
  Mean wide;
  Mean error;
};

/// The jobs' times, and what they cost.
struct Times {
  Times(const Workload& workload, const Cluster& cluster, const Outcome& outcome) {
    waits.reserve(workload.jobs.size());
    for_each_measured(workload, outcome, [&](const JobRequest& job, const JobRecord& record) {
      const Seconds waited = waits.emplace_back(record.start - job.submit);
      wait.add(waited);
      turnaround.add(waited + record.run_time);
      response.add(waited + record.run_time, job.cores * record.run_time);
      cost += job_cost(cluster, outcome.cores(record), record.run_time);
      begin = std::min(begin, job.submit);
      end = std::max(end, record.start + record.run_time);
    });
  }

  std::vector<double> waits;
  Mean wait;
  Mean turnaround;
  Mean response;
  double cost = 0;
  Seconds begin = kNever;
  Seconds end = -kNever;
};

Json fairness(const Service& service) {
  Mean plain;
  Mean squared;
  for (const Mean& user : service.users) {
    if (user.empty()) continue;
    plain.add(user.value());
    squared.add(user.value() * user.value());
  }
  const bool has_both = !service.wide.empty() && !service.narrow.empty();
  return {{"users", plain.empty() ? 1 : plain.value() * plain.value() / squared.value()},
          {"wide_to_narrow", has_both ? service.wide.value() / service.narrow.value() : 1}};
}

/// The core seconds of all attempts in [begin, end), warm-up jobs' included.
double work_between(Seconds begin, Seconds end, const Outcome& outcome) {
  double work = 0;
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
  return work;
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
  auto served = std::async(workload.jobs.size() > kJobsWorthAThread ? std::launch::async : std::launch::deferred,
                           [&] { return Service(workload, cluster, outcome); });
  Times times(workload, cluster, outcome);
  const Json waits = percentiles(times.waits);
  const auto completed = std::ranges::count(outcome.records, JobState::kCompleted, &JobRecord::state);
  const auto killed = std::ranges::count_if(outcome.records, &JobRecord::ran) - completed;
  const Seconds makespan = std::max(times.end - times.begin, 0.0);
  const double work = work_between(times.begin, times.end, outcome);
  const Service service = served.get();
  Json summary{{"format_version", kSummaryFormatVersion},
               {"workload", workload.name},
               {"jobs",
                {{"read", workload.jobs.size() + workload.skipped.size()},
                 {"completed", completed},
                 {"killed", killed},
                 {"rejected", outcome.rejected.size()},
                 {"skipped", workload.skipped.size()}}},
               {"repairs", workload.repairs},
               {"skips", count_by_reason(workload.skipped)},
               {"rejections", count_by_reason(outcome.rejected)},
               {"mean_wait", times.wait.value()},
               {"mean_bounded_slowdown", service.slowdown.value()},
               {"mean_turnaround", times.turnaround.value()},
               {"area_weighted_response", times.response.value()},
               {"estimate_error", service.error.value()},
               {"cost", times.cost},
               {"wait", waits}};
  summary["max_wait"] = summary["wait"]["max"];
  summary["wait"].erase("max");
  summary["bounded_slowdown"] = service.slowdown_percentiles;
  summary["fairness"] = fairness(service);
  summary["makespan"] = makespan;
  summary["utilization"] = makespan > 0 ? work / (makespan * cluster.core_count()) : 0;
  for (const auto& [name, metric] : outcome.metrics) {
    std::string pointer = "/" + name;
    std::ranges::replace(pointer, '.', '/');
    summary[Json::json_pointer(pointer)] = std::visit([](auto value) { return Json(value); }, metric);
  }
  return summary;
}

}  // namespace egret
