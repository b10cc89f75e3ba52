#include "sim/workload/accounting/accounting.hpp"

#include <algorithm>
#include <array>
#include <boost/container_hash/hash.hpp>

#include "sim/workload/transform/selection.hpp"

namespace egret {
namespace {

/// JobShape::features, from "a&b" or "a|b". Nothing for what they cannot say: brackets, counts, or both operators.
std::optional<std::vector<std::string>> parse_constraints(std::string_view text) {
  if (sacct::is_unset(text) || text == "(null)") return std::vector<std::string>();
  if (has_any(text, "[]()*") || (has_any(text, "&,") && has_any(text, "|"))) return std::nullopt;
  std::string joined(text);
  std::ranges::replace(joined, ',', '&');
  return nonempty_cells(joined, '&');
}

std::optional<Seconds> run_time_of(const AccountingRecord& record) {
  if (record.run_time || !record.start || !record.end) return record.run_time;
  if (*record.end - *record.start < record.suspended) {
    throw BadLine("the job ends before it starts, as when clocks go back; add its run time (ElapsedRaw) to the log");
  }
  return *record.end - *record.start - record.suspended;
}

/// A job that was requeued may have become eligible again after the start that its record gives.
std::optional<Seconds> eligible_time(const AccountingRecord& record) {
  if (!record.submit || !record.eligible) return record.submit;
  return std::max(*record.submit, std::min(*record.eligible, record.start.value_or(kNever)));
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

AccountingLog::AccountingLog(std::string file, std::string format, const Settings& settings)
    : settings_(settings), builder_(std::move(file), std::move(format), settings) {}

void AccountingLog::add(const AccountingRecord& record) {
  LogRecord job{.name = record.id,
                .line = record.line,
                .submit = eligible_time(record),
                .limit = record.limit > 0 ? record.limit : std::nullopt,
                .requested_cores = record.requested.cores,
                .allocated_cores = record.allocated.cores,
                .user = record.user,
                .executable = record.name,
                .queue = record.partition.empty() ? record.qos : record.partition,
                .partition = record.partition,
                .start = record.start,
                .node_list = record.node_list};
  if (record.fate != Fate::kNeverStarted && record.fate != Fate::kStillRunning) job.run_time = run_time_of(record);
  if (record.array_throttle > 0) throttles_[std::string(array_of(record.id))] = record.array_throttle;
  first_start_ = std::min(first_start_, record.start.value_or(kNever));
  if (const auto reason = reason_to_skip(record, job)) return builder_.skip(record.id, record.line, *reason);
  give_resources(record, job);
  if (!builder_.add(job)) return;
  if (*job.submit > *record.submit) holds_.push_back({record.line, static_cast<float>(*job.submit - *record.submit)});
  if (record.fate == Fate::kPreempted) preempted_lines_.push_back(record.line);

  const Seconds end = record.start ? *record.start + *job.run_time + record.suspended : record.end.value_or(kNever);
  first_end_ = std::min(first_end_, end);
  const bool may_be_requeued = record.fate == Fate::kRequeued || record.fate == Fate::kPreempted ||
                               (record.fate == Fate::kUnknown && has_unique_ids());
  attempts_.push_back({std::hash<std::string_view>()(record.cluster), *record.submit, end, may_be_requeued});
  if (const std::size_t plus = record.id.find('+'); plus != std::string_view::npos) {
    parts_[{std::string(record.id.substr(0, plus)), *record.submit}].push_back(attempts_.size() - 1);
  }
}

std::optional<std::string_view> AccountingLog::reason_to_skip(const AccountingRecord& record, const LogRecord& job) {
  const bool was_withdrawn = record.fate == Fate::kCancelled && job.run_time.value_or(0) == 0;
  if (record.fate == Fate::kNeverStarted || was_withdrawn) return "never started";
  if (record.fate == Fate::kStillRunning) return "still running";
  if (const auto reason = builder_.reason_to_skip(job)) return reason;

  std::size_t identity = std::hash<std::string_view>()(record.id);
  boost::hash_combine(identity, std::hash<std::string_view>()(record.cluster));
  for (const Seconds time : {*record.submit, record.start.value_or(0), *job.run_time})
    boost::hash_combine(identity, std::bit_cast<std::uint64_t>(time));
  const auto [first, is_new] = by_identity_.try_emplace(identity, attempts_.size());
  const bool is_repeat = !is_new && builder_.so_far().job_names[first->second] == record.id &&
                         attempts_[first->second].submit == *record.submit;
  if (is_repeat && has_unique_ids()) return "repeats an earlier record, as in joined exports";
  if (is_repeat) builder_.count_repair("the id and the times of an earlier row, kept as another job");
  return std::nullopt;
}

void AccountingLog::give_resources(const AccountingRecord& record, LogRecord& job) {
  const AccountingRecord::Resources& first = builder_.prefers_allocated() ? record.allocated : record.requested;
  const AccountingRecord::Resources& second = builder_.prefers_allocated() ? record.requested : record.allocated;
  const std::optional<int> nodes = first.nodes ? first.nodes : second.nodes;
  int cores = *builder_.cores_of(job);

  if (const auto memory = first.memory ? first.memory : second.memory; memory && builder_.memory_unit() != "ignore") {
    using enum sacct::Memory::Per;
    if (memory->per == kNode && memory->bytes > 0 && !nodes && cores > 1)
      builder_.count_repair("memory per node but no NNodes column, one node assumed");
    job.memory_per_core =
        memory->bytes * (memory->per == kNode ? nodes.value_or(1) : 1) / (memory->per == kCore ? 1 : cores);
  }
  if (nodes > cores) {
    builder_.count_repair("fewer processors than nodes, one for each node used");
    job.memory_per_core *= static_cast<double>(cores) / *nodes;
    job.requested_cores = job.allocated_cores = cores = *nodes;
  }
  job.used_memory_per_core = record.used_memory / cores;

  const auto has_gpus = [](const AccountingRecord::Resources& held) { return held.gpus && held.gpus->count > 0; };
  const AccountingRecord::Resources& counted = has_gpus(first) ? first : second;
  // Which type it got, and over how many more nodes than it asked for, was the scheduler's choice and not its need.
  const AccountingRecord::Gpus asked =
      (has_gpus(record.requested) ? record.requested : counted).gpus.value_or(AccountingRecord::Gpus{});
  if (asked.has_several_types) builder_.count_repair("GPUs of several types, any type used");
  const double gpus =
      1.0 * (counted.gpus ? counted.gpus->count : 0) * (counted.gpus_are_per_node ? nodes.value_or(1) : 1);
  const bool was_spread = record.requested.nodes && record.allocated.nodes > record.requested.nodes;

  auto features = parse_constraints(record.constraints);
  if (!features) builder_.count_repair("constraint with brackets, counts or both & and |, left out");
  job.shape =
      builder_.so_far().shapes.add({.nodes = was_spread && gpus == 0 && !record.exclusive ? 0 : nodes.value_or(0),
                                    .gpus = static_cast<int>(std::min<double>(gpus, kMaxJobCores)),
                                    .gpu_type = std::string(asked.type),
                                    .exclusive = record.exclusive,
                                    .features = std::move(features).value_or(std::vector<std::string>()),
                                    .partition = std::string(record.partition),
                                    .account = std::string(record.account),
                                    .qos = std::string(record.qos),
                                    .reservation = std::string(record.reservation)});
}

/// Each attempt comes as long after the end of the one before as it did in the log.
void AccountingLog::link_attempts() {
  if (std::ranges::none_of(attempts_, &Attempt::may_be_requeued)) return;
  const std::vector<Job>& jobs = builder_.so_far().jobs;
  for (std::vector<JobId>& namesakes : jobs_of_one_name(builder_.so_far())) {
    std::ranges::stable_sort(namesakes, {}, [&](JobId id) {
      return std::tuple(attempts_[id].cluster, attempts_[id].submit, attempts_[id].end);
    });
    for (std::size_t next = 1; next < namesakes.size(); ++next) {
      const JobRequest& earlier = jobs[namesakes[next - 1]].request;
      const JobRequest& later = jobs[namesakes[next]].request;
      const Attempt& attempt = attempts_[earlier.id];
      if (!attempt.may_be_requeued || attempt.cluster != attempts_[later.id].cluster || earlier.user != later.user)
        continue;
      builder_.so_far().dependencies.push_back({later.id, earlier.id, std::max(0.0, later.submit - attempt.end)});
    }
  }
}

void AccountingLog::link_groups() {
  Workload& workload = builder_.so_far();
  for (auto& [whole, parts] : parts_) {
    double cores = 0;
    for (const JobId part : parts) cores += workload.jobs[part].request.cores + workload.jobs[part].request.gpus();
    if (parts.size() > 1 && cores <= kMaxJobCores) workload.joint_jobs.push_back(std::move(parts));
  }
  std::map<std::string_view, JobArray> arrays;
  for (JobId id = 0; id < workload.jobs.size() && !throttles_.empty(); ++id) {
    const auto throttle = throttles_.find(array_of(workload.job_names[id]));
    if (throttle == throttles_.end() || throttle->first.empty()) continue;
    arrays.try_emplace(throttle->first, JobArray{throttle->second}).first->second.tasks.push_back(id);
  }
  for (auto& [id, array] : arrays) workload.arrays.push_back(std::move(array));
}

Workload AccountingLog::finish() {
  link_attempts();
  link_groups();
  Workload workload = builder_.finish(std::nullopt);
  workload.holds = std::move(holds_);
  workload.preempted_lines = std::move(preempted_lines_);
  close_lead_in(workload, first_start_, first_end_, settings_);
  return workload;
}

}  // namespace egret
