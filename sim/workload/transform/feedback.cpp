#include "models/core/error.hpp"
#include "sim/workload/transform/selection.hpp"

namespace egret {
namespace {

const Parameter<bool> kFeedback(
    {.name = "workload.feedback",
     .help = "Users react: each of their sessions waits for those that had ended before it in the log.",
     .fallback = false});
const Parameter<double> kSessionGap(
    {.name = "workload.session_gap",
     .help = "A job that follows its user's last by less than this is of the same session.",
     .unit = "s",
     .fallback = kHour,
     .max = 1e12,
     .used_by = "with workload.feedback"});

}  // namespace

void note_feedback(Workload& workload, const Settings& settings) {
  if (!settings.get(kFeedback)) return;
  if (std::ranges::none_of(workload.jobs, [](const Job& job) { return job.request.user.has_value(); }))
    throw InputError("{}: it names no users, so there is nobody to react; unset workload.feedback", workload.name);
  Feedback& feedback = workload.feedback.emplace(Feedback{settings.get(kSessionGap)});
  std::size_t unrecorded = 0;
  for (const Job& job : workload.jobs) {
    const RecordedRun run = workload.recorded_run(job.request.id);
    unrecorded += run.start == kNever ? 1 : 0;
    const Seconds turnaround = run.wait + std::min(job.run_time, job.request.limit);
    feedback.turnarounds.emplace_back(job.line, workload.is_unfinished(job.request.id) ? kNever : turnaround);
  }
  if (unrecorded == workload.jobs.size()) {
    throw InputError(
        "{}: it records no starts, so it does not tell which jobs users waited for; unset workload.feedback",
        workload.name);
  }
  if (unrecorded > 0)
    workload.notices.push_back(
        fmt::format("{} jobs have no recorded start, so feedback takes them to have started at once", unrecorded));
  std::ranges::sort(feedback.turnarounds);
}

}  // namespace egret
