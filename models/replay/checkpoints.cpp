#include "models/replay/checkpoints.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace egret {
namespace {

/// How many whole steps end before `length` does.
double steps_within(Seconds length, Seconds step) {
  return step == kNever ? 0 : std::max(0.0, std::ceil((length - kLeastWork) / step) - 1);
}

/// An interval may be infinite.
Seconds times(double count, Seconds interval) { return count > 0 ? count * interval : 0; }

}  // namespace

Seconds Course::length(Seconds work) const {
  return restart + std::max(0.0, work - done + steps_within(work - done + unsaved, interval) * cost - written);
}

Seconds Course::work_within(Seconds length) const { return length - steps_within(length, interval + cost) * cost; }

Progress Course::progress(Seconds covered, Seconds length, Seconds run_time) const {
  constexpr Seconds kRounding = 1e-6;
  if (covered <= restart) return {.overhead = run_time, .written = written, .restart_left = restart - covered};
  const double pace = run_time / covered;
  const Seconds period = interval + cost;
  const Seconds lead = unsaved + written - restart;  // From its own start to that of its first period.
  const double most_periods = steps_within(length + lead, period);
  const double periods =
      most_periods > 0 ? std::min(std::floor((covered + lead + kRounding) / period), most_periods) : 0;
  const Seconds rest = std::max(0.0, covered + lead - times(periods, period));
  Progress made{.work = times(periods, interval) + std::min(rest, interval) - unsaved,
                .written = std::max(0.0, rest - interval)};
  made.overhead = (covered - made.work) * pace;
  if (periods == 0) return made;
  made.checkpoints = std::llround(periods);
  made.saved_time = (periods * period - lead) * pace;
  made.saved_overhead = (restart + periods * cost - written) * pace;
  return made;
}

Checkpoints::Checkpoints(const Workload& workload, Outcome& outcome, Course rules, Seconds resize_cost)
    : workload_(workload),
      histories_(outcome.histories),
      attempts_(outcome.earlier_attempts),
      saved_times_(outcome.columns["saved_time"] = std::vector<double>(workload.jobs.size())),
      rules_(rules),
      first_{rules.interval, rules.cost},
      resize_cost_(resize_cost),
      kept_(workload.jobs.size()) {
  histories_.resize(workload.jobs.size());
}

Course Checkpoints::course_of(JobId job, Seconds work) const {
  const Kept* const kept = kept_[job];
  if (kept == nullptr) return first_;
  if (!kept->at_risk.empty()) {
    Course next = kept->next;
    next.done = kept->in_memory.done_of(work);
    return next;
  }
  if (kept->in_checkpoint.done == 0) return first_;
  return {rules_.interval, rules_.cost, rules_.restart, kept->in_checkpoint.done_of(work)};
}

Checkpoints::Kept& Checkpoints::kept_of(JobId job) {
  if (kept_[job] == nullptr) kept_[job] = &pool_.take();
  return *kept_[job];
}

void Checkpoints::note_checkpoint(JobId job, Saved saved) {
  Kept& kept = kept_of(job);
  if (saved.done > 0) kept.in_checkpoint = saved;
  kept.at_risk.clear();
}

void Checkpoints::on_interruption(Seconds work, const Progress& progress) {
  EarlierAttempt& attempt = attempts_.back();
  const JobId job = attempt.job;
  const Course course = course_of(job, work);
  const Saved all{std::min(work, course.done + progress.work), work};
  const Seconds until_last = times(static_cast<double>(progress.checkpoints), rules_.interval) - course.unsaved;
  const AtRisk without_memory{attempts_.size() - 1, progress.saved_time - progress.saved_overhead, progress.saved_time};
  taken_ += progress.checkpoints;
  if (progress.checkpoints > 0) note_checkpoint(job, {course.done + until_last, work});

  const bool keeps_all = keeps_work(attempt.cause);
  attempt.kept = keeps_all ? attempt.run_time - progress.overhead : without_memory.kept;
  attempt.saved_time = keeps_all ? attempt.run_time : without_memory.saved_time;
  histories_[job].saved_time += attempt.saved_time;
  if (!keeps_all) return lose_memory(job);
  if (attempt.cause == Interruption::kSave) return note_checkpoint(job, all);

  Kept& memory = kept_of(job);
  memory.in_memory = all;
  memory.next = first_;
  memory.next.restart = progress.restart_left;
  if (attempt.cause == Interruption::kResize) memory.next.restart = std::max(progress.restart_left, resize_cost_);
  memory.next.unsaved = std::clamp(progress.work - until_last, 0.0, rules_.interval);
  memory.next.written = progress.written;
  memory.at_risk.push_back(without_memory);
}

void Checkpoints::on_end(JobId job, const Progress& progress) {
  taken_ += progress.checkpoints;
  histories_[job].overhead = progress.overhead;
  saved_times_[job] = histories_[job].saved_time;
  Kept* const kept = std::exchange(kept_[job], nullptr);
  if (kept == nullptr) return;
  kept->in_checkpoint = {};
  kept->at_risk.clear();
  pool_.give_back(*kept);
}

void Checkpoints::lose_memory(JobId job) {
  if (kept_[job] == nullptr) return;
  for (const auto& [place, kept, saved_time] : std::exchange(kept_[job]->at_risk, {})) {
    histories_[job].saved_time -= attempts_[place].saved_time - saved_time;
    attempts_[place].kept = kept;
    attempts_[place].saved_time = saved_time;
  }
}

bool Checkpoints::admit(JobRequest& job) {
  JobHistory& history = histories_[job.id];
  history.time_alone = history.time_alone_of(workload_.jobs[job.id].run_time, allowed_time(job));
  job.limit = first_.length(job.limit);
  return true;
}

void Checkpoints::report(Outcome& outcome) {
  if (rules_.interval == kNever) return;
  double lost = 0;
  outcome.for_each_attempt([&](const HeldTime& attempt) { lost += (attempt.run_time - attempt.kept) * attempt.cores; });
  outcome.metrics["checkpoints.taken"] = taken_;
  outcome.metrics["checkpoints.lost_time"] = lost;
}

}  // namespace egret
