#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "models/core/containers.hpp"
#include "models/core/file.hpp"
#include "sim/output/metrics.hpp"
#include "sim/workload/accounting/accounting.hpp"
#include "sim/workload/transform/selection.hpp"

namespace egret {
namespace {

Seconds time_used(const Job& job) { return std::min(job.run_time, allowed_time(job.request)); }

/// Nearest-rank quantiles and the mean of one figure of each job.
template <class Figure>
Json spread_of(const std::vector<Job>& jobs, Figure figure) {
  auto values = map_to_vector(jobs, [&](const Job& job) -> double { return figure(job); });
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  const auto [least, most] = std::ranges::minmax(values);
  return {{"min", least},
          {"median", percentile(values, 50)},
          {"mean", mean},
          {"p90", percentile(values, 90)},
          {"max", most}};
}

Json count_with_first_line(const std::vector<DroppedJob>& records) {
  Json reasons = Json::object();
  for (const auto& [reason, count] : count_by_reason(records)) {
    const auto first = std::ranges::find(records, reason, &DroppedJob::reason);
    reasons[reason] = {{"count", count}, {"first_line", first->line}};
  }
  return reasons;
}

std::int64_t active_users(const Workload& workload) {
  std::vector<bool> active(workload.users.size());
  for (const Job& job : workload.jobs) {
    if (job.request.user) active[*job.request.user] = true;
  }
  return std::ranges::count(active, true);
}

}  // namespace

Json log_facts(const Workload& workload, const Cluster& cluster, const std::vector<DroppedJob>& rejected) {
  const std::vector<Job>& jobs = workload.jobs;
  const auto load = offered_load(workload, cluster);
  const auto overruns = [&](const Job& job) {
    return job.run_time > allowed_time(job.request) + workload.grace && cluster.can_ever_run(job.request);
  };
  return {{"format_version", 1},
          {"workload", workload.name},
          {"format", workload.format},
          {"records", jobs.size() + workload.skipped.size()},
          {"jobs", jobs.size()},
          {"users", active_users(workload)},
          {"cores", cluster.core_count()},
          {"span", jobs.back().request.submit - jobs[carried_in(workload)].request.submit},
          {"offered_load", load ? Json(*load) : Json()},
          {"processors", spread_of(jobs, [](const Job& job) { return job.request.cores; })},
          {"run_time", spread_of(jobs, time_used)},
          {"requested_time", spread_of(jobs, [](const Job& job) { return job.request.limit; })},
          {"accuracy", spread_of(jobs, [](const Job& job) { return time_used(job) / job.request.limit; })},
          {"overruns", std::ranges::count_if(jobs, overruns)},
          {"skipped", count_with_first_line(workload.skipped)},
          {"rejected", count_with_first_line(rejected)},
          {"repaired", workload.repairs},
          {"notices", workload.notices}};
}

void write_log_table(const Workload& workload, const std::filesystem::path& file) {
  OutputFile table(file);
  table.write("submit,run_time,limit,cores,user\n");
  for (const Job& job : workload.jobs) {
    const JobRequest& request = job.request;
    table.write(fmt::format("{},{},{},{},{}\n", request.submit, time_used(job), request.limit, request.cores,
                            request.user ? std::to_string(*request.user) : ""));
  }
  table.close();
}

}  // namespace egret
