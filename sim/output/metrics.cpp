#include "sim/output/metrics.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <boost/math/statistics/bivariate_statistics.hpp>
#include <cmath>
#include <future>
#include <nlohmann/json.hpp>
#include <numeric>

namespace egret {
namespace {

constexpr std::size_t kJobsWorthAThread = 50'000;
constexpr double kWideShareOfMachine = 0.25;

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

/// The simulated against the recorded waits of the same jobs.
Json fit_to_record(const std::vector<double>& recorded, const std::vector<double>& simulated) {
  const double total = std::accumulate(recorded.begin(), recorded.end(), 0.0);
  Json fit{{"jobs", recorded.size()}, {"mean_wait", total / static_cast<double>(recorded.size())}};
  if (total > 0) fit["wait_ratio"] = std::accumulate(simulated.begin(), simulated.end(), 0.0) / total;
  const auto varies = [](const std::vector<double>& waits) {
    return std::ranges::adjacent_find(waits, std::not_equal_to()) != waits.end();
  };
  if (varies(recorded) && varies(simulated))
    fit["correlation"] = boost::math::statistics::correlation_coefficient(recorded, simulated);
  return fit;
}

/// Core-seconds.
struct CoreTime {
  double held = 0;
  double kept = 0;
};

/// Of all attempts in [begin, end), warm-up jobs' included.
CoreTime core_time_between(Seconds begin, Seconds end, const Outcome& outcome) {
  CoreTime time;
  outcome.for_each_attempt([&](const HeldTime& attempt) {
    const Seconds busy = std::min(attempt.start + attempt.run_time, end) - std::max(attempt.start, begin);
    if (busy <= 0) return;
    const double held = busy * attempt.cores;
    time.held += held;
    time.kept += attempt.kept == attempt.run_time ? held : held * attempt.kept / attempt.run_time;
  });
  return time;
}

}  // namespace

/// What one pass over the jobs gathers. All but the counts are of those that ran and are not warm-up.
struct alignas(64) Summary::Tally {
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

  struct Partition {
    std::int64_t jobs = 0;
    Mean wait;
    Mean slowdown;
    Seconds max_wait = 0;

    void add(const JobTimes& times) {
      ++jobs;
      wait.add(times.wait);
      slowdown.add(times.bounded_slowdown());
      max_wait = std::max(max_wait, times.wait);
    }
  };

  /// `cores` are those that it asked for, and `whole` is the time that its estimate was for.
  void add(const JobRequest& job, int cores, const JobRecord& record, const JobTimes& times, Seconds saved_time,
           Seconds whole, const Cluster& cluster) {
    const double slowed = slowdowns.emplace_back(times.bounded_slowdown());
    wait.add(waits.emplace_back(times.wait));
    slowdown.add(slowed);
    execution.add(record.run_time + saved_time);
    turnaround.add(times.turnaround);
    response.add(times.turnaround, cores * times.alone);
    const Seconds expected = std::max(cluster.duration(record.estimate, record.slowest_class), kSlowdownBound);
    error.add(std::abs(std::log2(expected / std::max(whole, kSlowdownBound))));
    constexpr double kSinglePrecision = 1e-6;
    underestimates.add(cluster.duration(record.estimate, record.slowest_class) < whole * (1 - kSinglePrecision) ? 1
                                                                                                                : 0);
    if (job.user) users[*job.user].add(slowed);
    (cores > kWideShareOfMachine * cluster.core_count() ? wide : narrow).add(slowed);
    begin = std::min(begin, job.submit);
    end = std::max(end, record.start + record.run_time);
  }

  Json fairness() const {
    Mean plain;
    Mean squared;
    for (const Mean& user : users) {
      if (user.empty()) continue;
      plain.add(user.value());
      squared.add(user.value() * user.value());
    }
    const bool has_both = !wide.empty() && !narrow.empty();
    return {{"users", plain.empty() ? 1 : plain.value() * plain.value() / squared.value()},
            {"wide_to_narrow", has_both ? wide.value() / narrow.value() : 1}};
  }

  /// Goes on to the job `end_job`, past those that did not run too.
  void pass_until(std::size_t end_job, const Workload& workload) {
    for (; next < end_job; ++next) {
      const Job& job = workload.jobs[next];
      exact_requests += job.request.limit == (job.run_time > 0 ? job.run_time : 1) ? 1 : 0;
    }
  }

  JobId next = 0;
  std::int64_t exact_requests = 0;
  std::int64_t completed = 0;
  std::int64_t killed = 0;
  Mean wait;
  Mean slowdown;
  Mean execution;
  Mean turnaround;
  Mean response;
  Mean error;
  Mean underestimates;
  double cost = 0;
  std::vector<double> waits;
  std::vector<double> slowdowns;
  std::vector<double> recorded_waits;
  std::vector<double> their_waits;  ///< The simulated waits of the same jobs.
  std::vector<Mean> users;          ///< This and the next two are slowdowns.
  Mean narrow;
  Mean wide;
  std::map<std::string, Partition, std::less<>> partitions;
  Seconds begin = kNever;
  Seconds end = -kNever;
};

double percentile(std::vector<double>& values, std::ptrdiff_t percent) {
  if (values.empty()) return 0;
  const auto rank = values.begin() + (std::ssize(values) * percent + 99) / 100 - 1;
  std::ranges::nth_element(values, rank);
  return *rank;
}

std::map<std::string, std::int64_t> count_by_reason(const std::vector<DroppedJob>& jobs) {
  std::map<std::string, std::int64_t> counts;
  for (const DroppedJob& job : jobs) ++counts[job.reason];
  return counts;
}

Summary::Summary(const Workload& workload, const Cluster& cluster)
    : workload_(workload), cluster_(cluster), tally_(std::make_unique<Tally>()) {
  tally_->users.resize(workload.users.size());
  tally_->waits.reserve(workload.jobs.size());
  tally_->slowdowns.reserve(workload.jobs.size());
  tally_->recorded_waits.reserve(workload.recorded.size());
  tally_->their_waits.reserve(workload.recorded.size());
}

Summary::~Summary() = default;

void Summary::add(const JobRequest& job, const JobRecord& record, std::span<const CoreRange> cores,
                  const JobHistory& history) {
  tally_->pass_until(job.id + 1, workload_);
  ++(record.state == JobState::kCompleted ? tally_->completed : tally_->killed);
  if (!workload_.is_measured(job)) return;
  const Job& logged = workload_.jobs[job.id];
  const JobTimes times(logged, job, record, history);
  const bool is_flexible = !workload_.flexibility.empty() && workload_.flexibility[job.id] != Flexibility::kRigid;
  const bool ran_in_parts = workload_.is_log() && (is_flexible || history.saved_time > 0);
  tally_->add(job, workload_.programs || is_flexible ? logged.request.cores : job.cores, record, times,
              history.saved_time, ran_in_parts ? cluster_.duration(times.alone, record.slowest_class) : record.run_time,
              cluster_);
  if (job.shape != nullptr && !job.shape->partition.empty()) {
    tally_->partitions[job.shape->partition].add(times);
  } else if (job.pool != 0 && job.queue) {  // The site has made a partition of its queue.
    tally_->partitions[std::string(workload_.queues[*job.queue])].add(times);
  }
  tally_->cost += cluster_.cost_of(cores, record.run_time);
  if (const RecordedRun run = workload_.recorded_run(job.id); run.start < kNever) {
    tally_->recorded_waits.push_back(run.wait);
    tally_->their_waits.push_back(tally_->waits.back());
  }
}

Json Summary::finish(const Outcome& outcome) {
  Tally& tally = *tally_;
  for (const Job& job : std::span(workload_.jobs).subspan(tally.next)) {
    const JobRecord& record = outcome.records[job.request.id];
    if (record.ran()) add(outcome.as_run(job.request), record, outcome.cores(record), outcome.history(job.request.id));
  }
  tally.pass_until(workload_.jobs.size(), workload_);
  tally.cost += outcome.earlier_cost;
  auto slowdowns = std::async(workload_.jobs.size() > kJobsWorthAThread ? std::launch::async : std::launch::deferred,
                              [&] { return percentiles(tally.slowdowns); });
  const Seconds makespan = std::max(tally.end - tally.begin, 0.0);
  const CoreTime work = core_time_between(tally.begin, tally.end, outcome);
  Json summary{{"format_version", kSummaryFormatVersion},
               {"workload", workload_.name},
               {"jobs",
                {{"read", workload_.jobs.size() + workload_.skipped.size()},
                 {"completed", tally.completed},
                 {"killed", tally.killed},
                 {"rejected", outcome.rejected.size()},
                 {"skipped", workload_.skipped.size()}}},
               {"repairs", workload_.repairs},
               {"skips", count_by_reason(workload_.skipped)},
               {"rejections", count_by_reason(outcome.rejected)},
               {"mean_wait", tally.wait.value()},
               {"mean_bounded_slowdown", tally.slowdown.value()},
               {"mean_execution_time", tally.execution.value()},
               {"mean_turnaround", tally.turnaround.value()},
               {"area_weighted_response", tally.response.value()},
               {"estimate_error", tally.error.value()},
               {"underestimated_share", tally.underestimates.value()},
               {"cost", tally.cost},
               {"wait", percentiles(tally.waits)}};
  summary["max_wait"] = summary["wait"]["max"];
  summary["wait"].erase("max");
  if (!tally.recorded_waits.empty()) summary["recorded"] = fit_to_record(tally.recorded_waits, tally.their_waits);
  const auto exact = static_cast<double>(tally.exact_requests);
  if (const auto all = static_cast<double>(workload_.jobs.size()); 2 * exact > all && !workload_.programs)
    summary["exact_request_share"] = exact / all;
  summary["bounded_slowdown"] = slowdowns.get();
  summary["fairness"] = tally.fairness();
  for (const auto& [name, own] : tally.partitions) {
    summary["partitions"][name] = {{"jobs", own.jobs},
                                   {"mean_wait", own.wait.value()},
                                   {"max_wait", own.max_wait},
                                   {"mean_bounded_slowdown", own.slowdown.value()}};
  }
  summary["makespan"] = makespan;
  summary["utilization"] = makespan > 0 ? work.kept / (makespan * cluster_.core_count()) : 0;
  summary["occupancy"] = makespan > 0 ? work.held / (makespan * cluster_.core_count()) : 0;
  for (const auto& [name, metric] : outcome.metrics) {
    std::string pointer = "/" + name;
    std::ranges::replace(pointer, '.', '/');
    summary[Json::json_pointer(pointer)] = std::visit([](auto value) { return Json(value); }, metric);
  }
  return summary;
}

Json summarize(const Workload& workload, const Cluster& cluster, const Outcome& outcome) {
  return Summary(workload, cluster).finish(outcome);
}

const Json& metric_catalogue() {
  static const Json catalogue = Json::parse(
#include "metric_catalogue.inc"
  );
  return catalogue;
}

const Json& catalogue_entry(std::string metric) {
  constexpr std::string_view kOverSeeds = "seeds.";
  if (metric.starts_with(kOverSeeds)) metric = metric.substr(kOverSeeds.size(), metric.rfind('.') - kOverSeeds.size());
  return *std::ranges::find_if(metric_catalogue(), [&](const Json& entry) {
    return fnmatch(entry.at("name").get_ref<const std::string&>().c_str(), metric.c_str(), 0) == 0;
  });
}

}  // namespace egret
