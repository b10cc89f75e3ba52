#include "sim/workload/transform/selection.hpp"

#include <algorithm>

#include "models/core/error.hpp"
#include "sim/text/cells.hpp"
#include "sim/text/slurm_values.hpp"
#include "sim/workload/accounting/accounting.hpp"

namespace egret {

std::int64_t copy_links(const Workload& from, const NewIds& new_id, Workload& to) {
  std::int64_t lost = 0;
  for (Dependency dependency : from.dependencies) {
    if (!new_id[dependency.job]) continue;
    if (!new_id[dependency.predecessor]) {
      ++lost;
      continue;
    }
    dependency.job = *new_id[dependency.job];
    dependency.predecessor = *new_id[dependency.predecessor];
    to.dependencies.push_back(dependency);
  }
  const auto kept_of = [&](const std::vector<JobId>& jobs) {
    std::vector<JobId> kept;
    for (const JobId job : jobs) {
      if (new_id[job]) kept.push_back(*new_id[job]);
    }
    return kept;
  };
  for (const auto& [most_active, tasks] : from.arrays) {
    if (auto kept = kept_of(tasks); std::ssize(kept) > most_active) to.arrays.push_back({most_active, std::move(kept)});
  }
  for (const std::vector<JobId>& parts : from.joint_jobs) {
    if (auto kept = kept_of(parts); kept.size() > 1) to.joint_jobs.push_back(std::move(kept));
  }
  return lost;
}

void take_links(Workload& from, Workload& to) {
  to.dependencies = std::move(from.dependencies);
  to.arrays = std::move(from.arrays);
  to.joint_jobs = std::move(from.joint_jobs);
}

void renumber_jobs(Workload& workload) {
  NewIds new_ids(workload.job_names.size());
  Workload renumbered;
  for (Job& job : workload.jobs) {
    if (!workload.recorded.empty()) renumbered.recorded.push_back(workload.recorded_run(job.request.id));
    if (!workload.flexibility.empty()) renumbered.flexibility.push_back(workload.flexibility[job.request.id]);
    const JobId id = renumbered.job_names.add(workload.job_names[job.request.id]);
    new_ids[job.request.id] = id;
    job.request.id = id;
  }
  if (const std::int64_t lost = copy_links(workload, new_ids, renumbered); lost > 0)
    workload.repairs["preceding job not selected, ignored"] += lost;
  take_links(renumbered, workload);
  workload.job_names = std::move(renumbered.job_names);
  workload.recorded = std::move(renumbered.recorded);
  workload.flexibility = std::move(renumbered.flexibility);
}

void keep_jobs(Workload& workload, std::size_t begin, std::size_t end) {
  std::vector<Job>& jobs = workload.jobs;
  const bool cuts_head = begin > 0;
  const bool cuts_tail = end < jobs.size();
  if (!cuts_head && !cuts_tail) return;
  workload.is_selection = true;
  jobs = std::vector(jobs.begin() + begin, jobs.begin() + end);
  const auto [first, last] = std::ranges::minmax(jobs, {}, &Job::line);
  std::erase_if(workload.skipped, [&, first_line = first.line, last_line = last.line](const DroppedJob& record) {
    return (cuts_head && record.line < first_line) || (cuts_tail && record.line > last_line);
  });
  renumber_jobs(workload);
}

int widest_job(const Workload& workload) {
  int widest = 0;
  for (const Job& job : workload.jobs) widest = std::max(widest, job.request.cores);
  for (const std::vector<JobId>& parts : workload.joint_jobs) {
    int cores = 0;
    for (const JobId part : parts) cores += workload.jobs[part].request.cores;
    widest = std::max(widest, cores);
  }
  return widest;
}

std::vector<std::vector<JobId>> jobs_of_one_name(const Workload& workload) {
  const NameTable& names = workload.job_names;
  const auto natural = [&](JobId id) { return std::pair(names[id].size(), names[id]); };
  JobId ascending = 1;
  while (ascending < names.size() && natural(ascending - 1) < natural(ascending)) ++ascending;
  if (ascending >= names.size()) return {};

  std::vector<std::pair<std::size_t, JobId>> by_name(names.size());
  for (JobId id = 0; id < names.size(); ++id) by_name[id] = {std::hash<std::string_view>()(names[id]), id};
  std::ranges::sort(by_name, [&](const auto& one, const auto& other) {
    if (one.first != other.first) return one.first < other.first;
    return std::pair(names[one.second], one.second) < std::pair(names[other.second], other.second);
  });
  std::vector<std::vector<JobId>> groups;
  for (std::size_t next = 1; next < by_name.size(); ++next) {
    const auto [hash, previous] = by_name[next - 1];
    if (hash != by_name[next].first || names[previous] != names[by_name[next].second]) continue;
    if (groups.empty() || groups.back().back() != previous) groups.push_back({previous});
    groups.back().push_back(by_name[next].second);
  }
  std::ranges::sort(groups);  // Hashes differ between libraries.
  return groups;
}

LogDates LogDates::of(const Workload& workload) {
  constexpr Seconds kEarliestDate = 5e8;  // In 1985. No log lasts so long, so its clock counts from 1970.
  const bool counts_from_1970 =
      !workload.jobs.empty() && workload.origin + workload.jobs.front().request.submit > kEarliestDate;
  LogDates dates{counts_from_1970 ? 0 : workload.unix_start_time, workload.zone};
  if (!workload.jobs.empty())
    dates.first_and_last.emplace(workload.origin + workload.jobs.front().request.submit,
                                 workload.origin + workload.jobs.back().request.submit);
  return dates;
}

Seconds LogDates::on_clock(std::string_view text) const {
  std::string date(trimmed(text));
  if (const auto seconds = parse_number(date)) return *seconds;
  if (date.size() == std::string_view("2024-03-04T1000").size() && date.find(':') == std::string::npos)
    date.insert(date.end() - 2, ':');
  const auto time = sacct::parse_time_or_date(date);
  if (!time)
    throw InputError("{} is no time; write seconds on the log's clock, or a date like 2024-03-04T10:00", quote(text));
  if (!zero) throw InputError("{} is a date, and the log has none; write seconds on its clock", quote(text));
  return (sacct::is_local_date(date) || date.find(':') == std::string::npos ? zone.instant(*time) : *time) - *zero;
}

std::optional<double> offered_load(const Workload& workload, const Cluster& cluster) {
  const auto jobs = std::span(workload.jobs).subspan(carried_in(workload));
  const Seconds span = jobs.back().request.submit - jobs.front().request.submit;
  if (span <= 0) return std::nullopt;
  double core_seconds = 0;
  for (const Job& job : jobs) {
    if (cluster.can_ever_run(job.request))
      core_seconds += job.request.cores * std::min(job.run_time, job.request.limit);
  }
  double reference_cores = 0;
  for (const NodeClass& nodes : cluster.classes()) {
    reference_cores += nodes.total_cores() * (nodes.speed / cluster.reference_speed());
  }
  return core_seconds / (reference_cores * span);
}

}  // namespace egret
