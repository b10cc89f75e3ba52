#include "sim/workload/builder.hpp"

#include "models/core/containers.hpp"
#include "sim/text/cells.hpp"
#include "sim/workload/transform/selection.hpp"

namespace egret {
namespace {

const Parameter<std::string> kProcessorsField(
    {.name = "workload.processors",
     .help = "Which of a log's two processor counts a job gets. The other one stands in where it is missing. Unset: "
             "requested for SWF, else allocated. Memory, nodes and GPUs follow it.",
     .choices = {"requested", "allocated"},
     .used_by = "on SWF and accounting logs"});
const Parameter<std::string> kMemoryUnit(
    {.name = "workload.memory",
     .help = "What SWF fields 7 and 10 hold. The standard says KB per processor; 'ignore' reserves none, on any log.",
     .fallback = "kb-per-processor",
     .choices = {"kb-per-processor", "kb-per-job", "bytes-per-processor", "bytes-per-job", "ignore"},
     .used_by = "on SWF logs, and on accounting logs when it is ignore"});
const Parameter<bool> kKillOverruns(
    {.name = "workload.kill_overruns",
     .help = "Kill a job that runs past its request. If false, the request is raised to the run time.",
     .fallback = true,
     .used_by = "on a log"});
const Parameter<double> kGrace({.name = "workload.grace",
                                .help = "A job that ran at most this past its request ends there, and counts as "
                                        "completed. Unset: 300 on an accounting log, else 0.",
                                .unit = "s",
                                .max = kMaxLogSeconds,
                                .used_by = "on SWF and accounting logs, unless workload.kill_overruns is false"});
const Parameter<bool> kSkipBadLines({.name = "workload.skip_bad_lines",
                                     .help = "Skip and count the lines of a log that cannot be read.",
                                     .fallback = false,
                                     .used_by = "on SWF and accounting logs"});
const Parameter<std::string> kOnlyQueues({.name = "workload.queues",
                                          .help = "Skip jobs that are not in these queues, separated by commas.",
                                          .used_by = "on a log"});
const Parameter<std::string> kOnlyPartitions(
    {.name = "workload.partitions",
     .help = "Skip jobs that are not in these partitions, separated by commas.",
     .used_by = "on a log"});

std::vector<std::string> listed_names(const std::optional<std::string>& list) {
  const std::string text = list.value_or("");
  const std::vector<std::string_view> names = split_cells(text, ',');
  return {names.begin(), names.end()};
}

bool is_selected(const std::vector<std::string>& selection, std::string_view name) {
  const auto is_listed = [&](std::string_view own) { return std::ranges::find(selection, own) != selection.end(); };
  // A job may name several partitions.
  return selection.empty() || is_listed(name) || std::ranges::any_of(split_cells(name, ','), is_listed);
}

/// Growing eightfold keeps the copy small beside the final list; room that is never written costs no memory.
void make_room_for_one(std::vector<Job>& jobs) {
  constexpr std::size_t kStride = 4096;
  if (jobs.size() == jobs.capacity()) jobs.reserve(std::clamp<std::size_t>(8 * jobs.size(), 64, kMaxJobs));
  if (jobs.size() % kStride == 0) prefault(jobs, kStride);
}

}  // namespace

WorkloadBuilder::WorkloadBuilder(std::string file, std::string format, const Settings& settings)
    : file_(std::move(file)),
      memory_unit_(std::get<std::string>(*settings.peek(kMemoryUnit.name()))),
      kill_overruns_(settings.get(kKillOverruns)),
      queues_(listed_names(settings.find(kOnlyQueues))),
      partitions_(listed_names(settings.find(kOnlyPartitions))) {
  workload_.format = std::move(format);
  if (workload_.format == "Batsim") return;  // It has no lines, no memory and one count of processors.
  const bool is_accounting = is_accounting_ = workload_.is_accounting();
  prefer_allocated_ =
      settings.find(kProcessorsField).value_or(is_accounting ? "allocated" : "requested") == "allocated";
  skip_bad_lines_ = settings.get(kSkipBadLines);
  if (!is_accounting || memory_unit_ == "ignore") memory_unit_ = settings.get(kMemoryUnit);
  // Batch systems look at limits every half minute or so, and then give a job a minute or two to clean up.
  constexpr Seconds kUsualGrace = 300;
  if (kill_overruns_) workload_.grace = settings.find(kGrace).value_or(is_accounting ? kUsualGrace : 0);
}

void WorkloadBuilder::read_lines(TextInput& input, const std::function<void(std::string_view)>& read) {
  while (const auto line = input.next_line()) read_record(input.line_number(), [&] { read(*line); });
}

void WorkloadBuilder::refuse_or_skip(std::uint32_t line, const BadLine& problem) {
  if (!skip_bad_lines_)
    throw InputError("{}:{}: {}, or pass --set {}=true", file_, line, problem.what(), kSkipBadLines.name());
  skip("", line, "bad line");
}

std::optional<int> WorkloadBuilder::cores_of(const LogRecord& record) const {
  if (prefer_allocated_) return record.allocated_cores ? record.allocated_cores : record.requested_cores;
  return record.requested_cores ? record.requested_cores : record.allocated_cores;
}

std::optional<std::string_view> WorkloadBuilder::reason_to_skip(const LogRecord& record) const {
  if (!is_selected(queues_, record.queue)) return "in another queue";
  if (!is_selected(partitions_, record.partition)) return "in another partition";
  if (!record.run_time) return "no run time";
  if (!cores_of(record)) return "no processor count";
  if (!record.submit) return "no submission time";
  return std::nullopt;
}

Seconds WorkloadBuilder::limit_of(const LogRecord& record) {
  if (!record.limit) {
    ++missing_requests_;
    return is_accounting_ ? kYear : std::max(*record.run_time, 1.0);
  }
  if (*record.run_time <= *record.limit) return *record.limit;
  if (*record.run_time <= *record.limit + workload_.grace)
    count_repair("let run a little past its limit, not counted as killed");
  if (kill_overruns_) return *record.limit;
  count_repair("request raised to the run time");
  return *record.run_time;
}

bool WorkloadBuilder::add(const LogRecord& record) {
  if (const auto reason = reason_to_skip(record)) {
    skip(record.name, record.line, *reason);
    return false;
  }
  if (workload_.jobs.size() == kMaxJobs)
    throw InputError("{}: more than the limit of {} jobs; split it", file_, kMaxJobs);
  make_room_for_one(workload_.jobs);

  Job& job = workload_.jobs.emplace_back();
  job.run_time = *record.run_time;
  job.used_memory_per_core = static_cast<float>(record.used_memory_per_core);
  job.line = record.line;
  JobRequest& request = job.request;
  request.id = workload_.job_names.add(record.name);
  request.cores = *cores_of(record);
  request.submit = *record.submit;
  request.limit = limit_of(record);
  request.limit_known = record.limit || !is_accounting_;
  request.memory_per_core = bounded_memory(record.memory_per_core, request.cores);
  request.shape = record.shape;
  if (!record.user.empty()) request.user = user_index_.intern(record.user, workload_.users);
  if (!record.executable.empty())
    request.executable = executable_index_.intern(record.executable, workload_.executables);
  if (!record.queue.empty()) request.queue = queue_index_.intern(record.queue, workload_.queues);
  if (record.start) keep_recorded_run(record);
  return true;
}

void WorkloadBuilder::keep_recorded_run(const LogRecord& record) {
  if (*record.start < *record.submit) return count_repair("recorded start before the submission, left out");
  std::vector<RecordedRun>& runs = workload_.recorded;
  if (runs.capacity() < workload_.jobs.size()) runs.reserve(workload_.jobs.capacity());
  runs.resize(workload_.jobs.size());
  runs.back() = {*record.start, *record.start - *record.submit};
  if (!record.node_list.empty()) runs.back().nodes = workload_.node_lists.add(record.node_list);
}

void WorkloadBuilder::skip(std::string_view name, std::uint32_t line, std::string_view reason) {
  workload_.skipped.push_back({std::string(name), line, std::string(reason)});
}

void WorkloadBuilder::rename_duplicates() {
  const NameTable& names = workload_.job_names;
  std::unordered_map<JobId, std::string> new_names;
  for (const std::vector<JobId>& namesakes : jobs_of_one_name(workload_)) {
    for (std::size_t i = 1; i < namesakes.size(); ++i)
      new_names[namesakes[i]] = fmt::format("{}#{}", names[namesakes[i]], i + 1);
  }
  if (new_names.empty()) return;
  workload_.repairs["repeated job id, renamed ID#2, ID#3..."] = std::ssize(new_names);
  NameTable renamed;
  for (JobId id = 0; id < names.size(); ++id) renamed.add(new_names.contains(id) ? new_names[id] : names[id]);
  workload_.job_names = std::move(renamed);
}

Workload WorkloadBuilder::finish(std::optional<int> processors) {
  if (workload_.jobs.empty() && workload_.skipped.empty()) {
    throw InputError("{}: there is no job in it; name a workload that has jobs", file_);
  }
  std::ranges::stable_sort(workload_.skipped, {}, &DroppedJob::line);
  if (workload_.jobs.empty()) {
    const DroppedJob& first = workload_.skipped.front();
    throw InputError("{}:{}: all {} records are skipped (this one: {}); check the file and the workload.* parameters",
                     file_, first.line, workload_.skipped.size(), first.reason);
  }
  if (missing_requests_ > 0)
    workload_.repairs[is_accounting_ ? "no time limit, the partition's or a year used"
                                     : "no requested time, run time used"] = missing_requests_;
  rename_duplicates();
  const auto arrival = [](const Job& job) { return std::pair(job.request.submit, job.line); };
  if (!std::ranges::is_sorted(workload_.jobs, {}, arrival)) {
    std::ranges::sort(workload_.jobs, {}, arrival);
    renumber_jobs(workload_);
  }
  workload_.processors = processors ? *processors : widest_job(workload_);
  return std::move(workload_);
}

}  // namespace egret
