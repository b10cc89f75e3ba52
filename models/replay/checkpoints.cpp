#include "models/replay/checkpoints.hpp"

#include <algorithm>
#include <cmath>

namespace egret {
namespace {

/// How many whole steps end before `length` does.
double steps_within(Seconds length, Seconds step) { return std::max(0.0, std::ceil(length / step) - 1); }

}  // namespace

Seconds Checkpoints::course_of(Seconds work) const { return work + steps_within(work, rules_.interval) * rules_.cost; }

Seconds Checkpoints::rest_of(JobId job, Seconds course) const {
  const auto saved = saved_.find(job);
  return saved == saved_.end() ? course : course - saved->second.course + rules_.restart;
}

Seconds Checkpoints::save(JobId job, Seconds course, Seconds left, double pace) {
  constexpr Seconds kRounding = 1e-6;
  const Seconds reached =
      period() * std::min(std::floor((course - left + kRounding) / period()), steps_within(course, period()));
  if (reached <= 0) return 0;
  Saved& saved = saved_[job];
  const Seconds gained = std::max(0.0, reached - saved.course);
  saved.course += gained;
  saved.time += gained * pace;
  return gained * pace;
}

bool Checkpoints::admit(JobRequest& job) {
  job.limit = course_of(job.limit);
  return true;
}

void Checkpoints::report(Outcome& outcome) {
  std::vector<double>& saved_times = outcome.columns[kSavedTimeColumn];
  saved_times.resize(outcome.records.size());
  double taken = 0;
  double lost = 0;
  for (const LostAttempt& attempt : outcome.lost_attempts) lost += attempt.record.run_time * attempt.request.cores;
  for (const Job& job : workload_.jobs) {
    const JobId id = job.request.id;
    const JobRecord& record = outcome.records[id];
    const Saved saved = saved_.contains(id) ? saved_.at(id) : Saved();
    const Seconds course = std::min(course_of(job.run_time), job.request.limit);
    if (!record.ran() || course == 0) continue;
    saved_times[id] = saved.time;
    lost += record.run_time * job.request.cores;
    const double own = record.state == JobState::kFailed ? saved.course / period() : steps_within(course, period());
    taken += own;
    if (record.state == JobState::kFailed) continue;
    const Seconds on_course = saved.time + record.run_time * (course - saved.course) / rest_of(id, course);
    lost -= on_course * (1 - own * rules_.cost / course) * job.request.cores;
  }
  outcome.metrics["checkpoints.taken"] = static_cast<std::int64_t>(std::llround(taken));
  outcome.metrics["checkpoints.lost_time"] = std::max(0.0, lost);
}

}  // namespace egret
