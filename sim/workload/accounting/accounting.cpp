#include "sim/workload/accounting/accounting.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/container_hash/hash.hpp>
#include <utility>

#include "models/core/containers.hpp"
#include "sim/workload/transform/selection.hpp"

namespace egret {
namespace {

const Parameter<std::string> kChosenCluster(
    {.name = "workload.cluster",
     .help = "Which cluster to take from an export of several. Unset: the platform's ClusterName.",
     .used_by = "on an accounting log that names its clusters"});
const Parameter<std::string> kTimeZone({.name = "workload.time_zone",
                                        .help = "The zone of the log's dates and of all others, such as Europe/Oslo. "
                                                "Unset: UTC, with the changes of the clocks that the records show.",
                                        .used_by = "on an accounting log: sacct's, PBS's or a table"});

constexpr std::string_view kRepeatedRecord = "repeats an earlier record, as in joined exports";
constexpr std::string_view kOtherCluster = "on another cluster";

std::optional<Seconds> run_time_of(const AccountingRecord& record, const RecordTimes& times) {
  if (record.run_time || !times.start || !times.end) return record.run_time;
  if (*times.end - *times.start < record.suspended) {
    throw BadLine(
        "the job ends before it starts, as when clocks go back; set {}, or add its run time (ElapsedRaw) to the log",
        kTimeZone.name());
  }
  return *times.end - *times.start - record.suspended;
}

/// A job that was requeued may have become eligible again after the start that its record gives.
std::optional<Seconds> eligible_time(const RecordTimes& times) {
  if (!times.submit || !times.eligible) return times.submit;
  return std::max(*times.submit, std::min(*times.eligible, times.start.value_or(kNever)));
}

/// kNever if the log does not say.
Seconds end_of(const RecordTimes& times) {
  return times.start && times.length ? *times.start + *times.length : times.end.value_or(kNever);
}

}  // namespace

Fate fate_of(std::string_view state) {
  using enum Fate;
  struct Name {
    std::string_view beginning;
    std::string_view code;
    Fate fate;
  };
  constexpr std::array<Name, 12> kNames{{{"CANCEL", "CA", kCancelled},
                                         {"DEADLINE", "DL", kCancelled},
                                         {"PREEMPT", "PR", kPreempted},
                                         {"REQUEUE", "RQ", kRequeued},
                                         {"NODE_FAIL", "NF", kRequeued},
                                         {"BOOT_FAIL", "BF", kRequeued},
                                         {"RESIZING", "RS", kRequeued},
                                         {"PENDING", "PD", kNeverStarted},
                                         {"REVOKED", "RV", kNeverStarted},
                                         {"RUNNING", "R", kStillRunning},
                                         {"SUSPENDED", "S", kStillRunning},
                                         {"CONFIGUR", "CF", kStillRunning}}};
  for (const auto& [beginning, code, fate] : kNames) {
    if (is_word(state.substr(0, beginning.size()), beginning) || state == code) return fate;
  }
  return state.empty() ? kUnknown : kEnded;
}

AccountingLog::AccountingLog(std::string file, std::string format, const Settings& settings, std::string_view cluster)
    : file_(file),
      settings_(settings),
      builder_(std::move(file), std::move(format), settings),
      wanted_cluster_(cluster) {
  if (const auto given = settings.peek(kChosenCluster.name()))
    std::tie(wanted_cluster_, is_cluster_given_) = std::pair(to_text(*given), true);
  if (const auto name = settings.find(kTimeZone))
    local_times_.zone = blaming(kTimeZone.name(), [&] { return zone_named(*name); });
}

std::uint32_t AccountingLog::cluster_of(const AccountingRecord& record) {
  constexpr std::size_t kMostClusters = 1000;
  const auto known = std::ranges::find(clusters_, record.cluster, &ClusterSeen::name);
  if (known != clusters_.end()) return static_cast<std::uint32_t>(known - clusters_.begin());
  if (clusters_.size() == kMostClusters)
    throw InputError("{}: more than the limit of {} clusters; check that column", file_, kMostClusters);
  clusters_.push_back({std::string(record.cluster)});
  return static_cast<std::uint32_t>(clusters_.size() - 1);
}

void AccountingLog::add(const AccountingRecord& record) {
  const std::uint32_t cluster = cluster_of(record);
  const auto is_wanted = [&](const ClusterSeen& seen) { return boost::iequals(seen.name, wanted_cluster_); };
  if (clusters_.size() > 1 && !wanted_cluster_.empty() && !is_wanted(clusters_[cluster]) && !record.cluster.empty() &&
      std::ranges::any_of(clusters_, is_wanted))
    return builder_.skip(record.id, record.line, kOtherCluster);

  RecordTimes times{record.submit, record.eligible, record.start, record.end};
  if (record.run_time) times.length = *record.run_time + record.suspended;
  if (record.has_local_dates) local_times_.convert(times);
  if (record.wait && times.submit) times.start = *times.submit + *record.wait;
  const SubmitOptions options = SubmitOptions::of(record.command);
  LogRecord job{.name = record.id,
                .line = record.line,
                .submit = eligible_time(times),
                .limit = record.limit > 0 ? record.limit : std::nullopt,
                .requested_cores = record.requested.cores,
                .allocated_cores = record.allocated.cores,
                .user = record.user,
                .executable = record.name,
                .queue = record.partition.empty() ? record.qos : record.partition,
                .partition = record.partition,
                .start = times.start,
                .node_list = record.node_list};
  if (record.fate != Fate::kNeverStarted) job.run_time = run_time_of(record, times);
  if (const int throttle = record.array_throttle > 0 ? record.array_throttle : options.array_throttle; throttle > 0)
    throttles_[{cluster, std::string(array_of(record.id))}] = throttle;
  clusters_[cluster].first_start = std::min(clusters_[cluster].first_start, times.start.value_or(kNever));
  if (const auto reason = reason_to_skip(record, job, times)) return builder_.skip(record.id, record.line, *reason);
  // The log has only the one of its partitions that the scheduler chose.
  if (has_any(options.partitions, ",") &&
      std::ranges::count(split_cells(options.partitions, ','), record.partition) > 0)
    job.queue = job.partition = options.partitions;
  give_resources(record, options, job);
  if (!builder_.add(job)) return;
  if (record.fate == Fate::kPreempted) preempted_lines_.push_back(record.line);
  if (!options.dependencies.empty())
    dependencies_.push_back({record.line, std::string(options.dependencies), options.is_put_off});
  const bool may_be_requeued = record.fate == Fate::kRequeued || record.fate == Fate::kPreempted ||
                               (record.fate == Fate::kUnknown && has_unique_ids());
  attempts_.push_back({KeptTimes(times), cluster, may_be_requeued, record.fate == Fate::kStillRunning,
                       record.has_local_dates && !record.wait});
}

std::optional<std::string_view> AccountingLog::reason_to_skip(const AccountingRecord& record, const LogRecord& job,
                                                              const RecordTimes& times) {
  const bool was_withdrawn = record.fate == Fate::kCancelled && job.run_time.value_or(0) == 0;
  if (record.fate == Fate::kNeverStarted || was_withdrawn) return "never started";
  if (record.fate == Fate::kStillRunning && !job.run_time) return "still running, with no elapsed time";
  if (const auto reason = builder_.reason_to_skip(job)) return reason;

  std::size_t identity = std::hash<std::string_view>()(record.id);
  boost::hash_combine(identity, std::hash<std::string_view>()(record.cluster));
  for (const Seconds time : {*times.submit, times.start.value_or(0), *job.run_time})
    boost::hash_combine(identity, std::bit_cast<std::uint64_t>(time));
  const auto [first, is_new] = by_identity_.try_emplace(identity, attempts_.size());
  const bool is_repeat = !is_new && builder_.so_far().job_names[first->second] == record.id &&
                         attempts_[first->second].times.submit() == times.submit;
  if (is_repeat && has_unique_ids()) return kRepeatedRecord;
  if (is_repeat) builder_.count_repair("the id and the times of an earlier row, kept as another job");
  return std::nullopt;
}

std::uint32_t AccountingLog::choose_cluster() const {
  std::vector<std::string> names = map_to_vector(clusters_, &ClusterSeen::name);
  const auto wanted = std::ranges::find_if(
      names, [&](const std::string& name) { return !name.empty() && boost::iequals(name, wanted_cluster_); });
  auto chosen = static_cast<std::uint32_t>(wanted - names.begin());
  const bool is_found = wanted != names.end();
  if (!is_found) chosen = static_cast<std::uint32_t>(std::ranges::max_element(names) - names.begin());
  std::erase(names, "");
  if (!names.empty()) settings_.find(kChosenCluster);
  if (is_found || names.size() <= (is_cluster_given_ ? 0 : 1)) return chosen;
  std::ranges::sort(names);
  if (is_cluster_given_)
    throw InputError("{}: {}", kChosenCluster.name(), unknown_name("cluster", wanted_cluster_, names));
  throw InputError(
      "{}: it has jobs of the clusters {}{}; choose one with --set {}=NAME", file_,
      printable(fmt::to_string(fmt::join(names, ", "))),
      wanted_cluster_.empty() ? "" : fmt::format(", and none is the platform's {}", quote(wanted_cluster_)),
      kChosenCluster.name());
}

/// Those of other clusters, and those that were still running in one export and are in a later one too.
void AccountingLog::drop_jobs(std::uint32_t cluster) {
  Workload& workload = builder_.so_far();
  std::map<JobId, std::string_view> reasons;
  for (JobId job = 0; job < attempts_.size() && clusters_.size() > 1; ++job) {
    if (attempts_[job].cluster != cluster && !clusters_[attempts_[job].cluster].name.empty())
      reasons[job] = kOtherCluster;
  }
  const bool has_unfinished = std::ranges::any_of(attempts_, &Attempt::is_unfinished);
  for (std::vector<JobId>& namesakes :
       has_unfinished ? jobs_of_one_name(workload) : std::vector<std::vector<JobId>>()) {
    const auto key = [&](JobId job) {
      return std::tuple(attempts_[job].cluster, attempts_[job].times.submit(), attempts_[job].times.all().start);
    };
    std::ranges::stable_sort(namesakes, {}, [&](JobId job) {
      return std::tuple(key(job), !attempts_[job].is_unfinished, workload.jobs[job].run_time);
    });
    for (std::size_t next = 1; next < namesakes.size(); ++next) {
      const JobId earlier = namesakes[next - 1];
      if (attempts_[earlier].is_unfinished && key(earlier) == key(namesakes[next]))
        reasons.try_emplace(earlier, kRepeatedRecord);
    }
  }
  if (reasons.empty()) return;
  for (const auto& [job, reason] : reasons) builder_.skip(workload.job_names[job], workload.jobs[job].line, reason);
  std::erase_if(workload.jobs, [&](const Job& job) { return reasons.contains(job.request.id); });
  const std::deque<Attempt> all = std::exchange(attempts_, {});
  for (const Job& job : workload.jobs) attempts_.push_back(all[job.request.id]);
  std::erase_if(preempted_lines_,
                [&](std::uint32_t line) { return !std::ranges::binary_search(workload.jobs, line, {}, &Job::line); });
  renumber_jobs(workload);
}

void AccountingLog::follow_clock_changes() {
  const auto is_evidence = [](const Attempt& attempt) {
    return attempt.has_local_dates && shows_jump(attempt.times.all());
  };
  if (!local_times_.zone.periods.empty() || std::ranges::none_of(attempts_, is_evidence)) return;
  std::vector<RecordTimes> local;
  for (const Attempt& attempt : attempts_) {
    if (attempt.has_local_dates) local.push_back(attempt.times.all());
  }
  local_times_ = LocalTimes(zone_shown_by(local));
  const std::vector<TimeZone::Period>& periods = local_times_.zone.periods;
  for (std::size_t next = 1; next < periods.size(); ++next) {
    const Seconds before = periods[next - 1].offset;
    builder_.add_notice(
        fmt::format("the records show that the clocks went {} at {}, which is allowed for; {} names the zone",
                    periods[next].offset > before ? "forward" : "back", sacct::time_text(periods[next].from + before),
                    kTimeZone.name()));
  }
  Workload& workload = builder_.so_far();
  for (JobId job = 0; job < attempts_.size() && !periods.empty(); ++job) {
    RecordTimes times = attempts_[job].times.all();
    if (!attempts_[job].has_local_dates) continue;
    local_times_.convert(times);
    attempts_[job].times = KeptTimes(times);
    const Seconds eligible = workload.jobs[job].request.submit = *eligible_time(times);
    if (!times.start || *times.start < eligible) continue;
    workload.recorded.resize(std::max<std::size_t>(workload.recorded.size(), job + 1));
    workload.recorded[job] = {*times.start, *times.start - eligible, workload.recorded[job].nodes};
  }
  for (ClusterSeen& cluster : clusters_) {
    if (cluster.first_start < kNever) cluster.first_start = local_times_.zone.instant(cluster.first_start);
  }
}

/// Each attempt comes as long after the end of the one before as it did in the log.
void AccountingLog::link_attempts() {
  if (std::ranges::none_of(attempts_, &Attempt::may_be_requeued)) return;
  const std::vector<Job>& jobs = builder_.so_far().jobs;
  for (std::vector<JobId>& namesakes : jobs_of_one_name(builder_.so_far())) {
    std::ranges::stable_sort(namesakes, {}, [&](JobId id) {
      return std::pair(attempts_[id].times.submit(), end_of(attempts_[id].times.all()));
    });
    for (std::size_t next = 1; next < namesakes.size(); ++next) {
      const JobRequest& earlier = jobs[namesakes[next - 1]].request;
      const JobRequest& later = jobs[namesakes[next]].request;
      const Attempt& attempt = attempts_[earlier.id];
      if (!attempt.may_be_requeued || earlier.user != later.user) continue;
      builder_.so_far().dependencies.push_back({.job = later.id,
                                                .predecessor = earlier.id,
                                                .delay = std::max(0.0, later.submit - end_of(attempt.times.all())),
                                                .is_next_attempt = true});
    }
  }
}

void AccountingLog::link_groups() {
  Workload& workload = builder_.so_far();
  std::map<std::pair<std::string_view, Seconds>, std::vector<JobId>> by_whole;  // By the whole job's id and submission.
  std::map<std::string_view, JobArray> arrays;
  for (JobId id = 0; id < workload.jobs.size(); ++id) {
    const std::string_view name = workload.job_names[id];
    if (const std::size_t plus = name.find('+'); plus != std::string_view::npos)
      by_whole[{name.substr(0, plus), attempts_[id].times.submit()}].push_back(id);
    if (throttles_.empty() || array_of(name).empty()) continue;
    const auto throttle = throttles_.find({attempts_[id].cluster, std::string(array_of(name))});
    if (throttle != throttles_.end())
      arrays.try_emplace(array_of(name), JobArray{throttle->second}).first->second.tasks.push_back(id);
  }
  for (auto& [whole, parts] : by_whole) {
    double cores = 0;
    for (const JobId part : parts) cores += workload.jobs[part].request.cores + workload.jobs[part].request.gpus();
    if (parts.size() > 1 && cores <= kMaxJobCores) workload.joint_jobs.push_back(std::move(parts));
  }
  for (auto& [id, array] : arrays) workload.arrays.push_back(std::move(array));
}

Workload AccountingLog::finish() {
  const std::uint32_t cluster = choose_cluster();
  drop_jobs(cluster);
  follow_clock_changes();
  link_attempts();
  link_groups();
  Workload& so_far = builder_.so_far();
  if (!dependencies_.empty())
    link_dependencies(so_far, dependencies_,
                      map_to_vector(attempts_, [](const Attempt& own) { return own.times.submit(); }));
  Seconds first_end = kNever;
  for (const Job& job : so_far.jobs) {
    const Attempt& attempt = attempts_[job.request.id];
    if (const Seconds held = job.request.submit - attempt.times.submit(); held > 0)
      so_far.holds.push_back({job.line, static_cast<float>(held)});
    if (attempt.is_unfinished) {
      so_far.unfinished_lines.push_back(job.line);
    } else {
      first_end = std::min(first_end, end_of(attempt.times.all()));
    }
  }
  if (!so_far.unfinished_lines.empty())
    so_far.repairs["still running, run for its elapsed time and not measured"] = std::ssize(so_far.unfinished_lines);
  so_far.preempted_lines = std::move(preempted_lines_);
  so_far.zone = local_times_.zone;
  Workload workload = builder_.finish(std::nullopt);
  close_lead_in(workload, clusters_[cluster].first_start, first_end, settings_);
  return workload;
}

}  // namespace egret
