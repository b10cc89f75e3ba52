#include "models/replay/checkpoints.hpp"

#include <algorithm>
#include <cmath>

namespace egret {
namespace {

/// How many whole steps end before `length` does.
double steps_within(Seconds length, Seconds step) { return std::max(0.0, std::ceil(length / step) - 1); }

}  // namespace

Seconds Course::length(Seconds work) const {
  return restart + (work - done) + steps_within(work - done, interval) * cost;
}

Progress Course::progress(Seconds covered, Seconds length, Seconds run_time) const {
  constexpr Seconds kRounding = 1e-6;
  if (covered <= 0) return {};
  const Seconds period = interval + cost;
  const double pace = run_time / covered;
  const double written =
      std::clamp(std::floor((covered - restart + kRounding) / period), 0.0, steps_within(length - restart, period));
  const Seconds work = written * interval + std::clamp(covered - restart - written * period, 0.0, interval);
  if (written == 0) return {.overhead = (covered - work) * pace};
  return {std::llround(written), (restart + written * period) * pace, (restart + written * cost) * pace,
          (covered - work) * pace};
}

Checkpoints::Checkpoints(const Workload& workload, Outcome& outcome, Course rules)
    : workload_(workload), histories_(outcome.histories), rules_(rules), first_{rules.interval, rules.cost} {
  histories_.resize(workload.jobs.size());
}

Course Checkpoints::course_of(JobId job, Seconds work) const {
  const auto saved = saved_.find(job);
  if (saved == saved_.end()) return first_;
  return {rules_.interval, rules_.cost, rules_.restart, saved->second.done * (work / saved->second.work)};
}

void Checkpoints::on_end(JobId job, Seconds work, const Progress& progress, bool goes_on) {
  taken_ += progress.checkpoints;
  histories_[job].overhead = progress.overhead;
  if (!goes_on || progress.checkpoints == 0) return;
  const Seconds done = course_of(job, work).done + static_cast<double>(progress.checkpoints) * rules_.interval;
  saved_[job] = {done, work};
  histories_[job].saved_time += progress.saved_time;
}

bool Checkpoints::admit(JobRequest& job) {
  JobHistory& history = histories_[job.id];
  history.time_alone = history.time_alone_of(workload_.jobs[job.id].run_time, job.limit);
  job.limit = with_checkpoints(job.limit);
  return true;
}

void Checkpoints::report(Outcome& outcome) {
  std::ranges::transform(histories_, std::back_inserter(outcome.columns["saved_time"]), &JobHistory::saved_time);
  double lost = 0;
  outcome.for_each_attempt(
      [&](const JobRecord& record, Seconds kept) { lost += (record.run_time - kept) * outcome.core_count(record); });
  outcome.metrics["checkpoints.taken"] = taken_;
  outcome.metrics["checkpoints.lost_time"] = lost;
}

}  // namespace egret
