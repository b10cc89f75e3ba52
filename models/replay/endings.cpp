// How an attempt ends: with its work, at its limit, or cut off.

#include "models/core/containers.hpp"
#include "models/replay/replay.hpp"

namespace egret {
namespace {

constexpr std::string_view kSavedByPolicy = "the policy saved it";

template <class Number>
void add_to_metric(Outcome& outcome, const std::string& name, Number amount) {
  std::get<Number>(outcome.metrics.try_emplace(name, Number{}).first->second) += amount;
}

}  // namespace

void Replay::end_due_jobs() {
  while (RunningJob* const job = running_.pop_ended(now())) {
    if (running_.next_end() < kNever) {  // On a large machine, the next to end has left the cache since its start.
      const auto [next, id, slot] = running_.peek();
      prefetch(next, attempts_[slot], workload_.jobs[id], outcome_.records[id]);
    }
    const Attempt& attempt = attempts_[job->slot];
    if (!attempt.has_begun) [[unlikely]] {
      launch(*job);
      continue;
    }
    End why{attempt.is_cut_short ? JobState::kKilled : JobState::kCompleted};
    if (is_being_saved(*job)) why = {JobState::kWaiting, kSavedByPolicy, Interruption::kSave};
    end(*job, why, outcome_.records[job->request->id].run_time);
    needs_pass_ = true;
  }
}

RunningJob& Replay::find_running(const RunningJob& job) {
  const JobId id = job.request->id;
  if (outcome_.records[id].state == JobState::kRunning && &running_.find(id) == &job && !job.cores.empty())
    return running_.find(id);
  throw SimulationError("{} stopped job {}, which is not running", options_.policy_name, name_of(id));
}

void Replay::take_off(const RunningJob& job, const End& why) {
  RunningJob& running = find_running(job);
  if (why.cause == Interruption::kResize) return void(interrupt(running, why));
  const bool suspends = why.cause == Interruption::kSuspension;
  if (has_begun(job)) add_to_metric<std::int64_t>(outcome_, suspends ? "stops.suspended" : "stops.count", 1);
  if (has_begun(job) && why.state == JobState::kFailed) add_to_metric<std::int64_t>(outcome_, "stops.cancelled", 1);
  add_to_metric(outcome_, "stops.lost_work", interrupt(running, why));
}

/// It writes on its own cores alone, since a loan could be taken back meanwhile.
Seconds Replay::save(const RunningJob& job) {
  RunningJob& running = find_running(job);
  const JobId id = job.request->id;
  if (checkpoints_ == nullptr || is_being_saved(job))
    throw SimulationError("{} saved job {} twice, or in a run without saves", options_.policy_name, name_of(id));
  const End why{JobState::kWaiting, kSavedByPolicy, Interruption::kSave};
  if (!has_begun(job)) return interrupt(running, why), now();
  const Seconds cost = checkpoints_->first().cost;
  if (cost > 0 && as_held(job).request->cores > job.request->cores) resize(running, {}, job.request->cores);
  if (loans_) end_loan(job);
  const Seconds run_time = now() - as_held(job).start;
  const Progress progress = close_course(job, run_time);
  saving_[id] = {progress, now()};
  if (cost == 0 || (progress.work < kLeastWork && !checkpoints_->has_unsaved_work(id)))
    return end(running, why, run_time), now();

  Attempt& attempt = attempts_[job.slot];
  attempt.left = cost;
  attempt.since = now();
  attempt.has_end = true;
  set_rate(id, job.rate);
  return cluster_.end_time(now(), cost / job.rate, job.slowest_class);
}

/// By their ids, once those that are due have ended.
std::vector<JobId> Replay::jobs_that(const std::function<bool(const RunningJob&)>& test) {
  machine_.set_time(now());
  end_due_jobs();
  std::vector<JobId> jobs;
  for (const RunningJob* job : running()) {
    if (!job->cores.empty() && test(*job)) jobs.push_back(job->request->id);
  }
  std::ranges::sort(jobs);
  return jobs;
}

int Replay::evict(const std::function<bool(const RunningJob&)>& is_in_the_way, std::string_view reason, JobState then) {
  int begun = 0;
  for (const JobId job : jobs_that(is_in_the_way)) {
    begun += has_begun(running_.find(job)) ? 1 : 0;
    take_off(running_.find(job), {then, reason});
    needs_pass_ = true;
  }
  return begun;
}

/// A job that has not begun loses nothing, and is queued again whatever the cause.
double Replay::interrupt(RunningJob& job, const End& why) {
  const JobRequest& request = *attempts_[job.slot].request;
  if (!has_begun(job)) {
    withdraw(job);
    queue(request.id);
    return 0;
  }
  const Seconds run_time = now() - as_held(job).start;
  const int cores = as_held(job).request->cores;
  return (run_time - end(job, why, run_time)) * cores;
}

[[gnu::always_inline]] inline void Replay::vacate(RunningJob& job) {
  machine_.release(*attempts_[job.slot].request, job.cores, job.shares);
  if (machine_.withholds_nodes()) [[unlikely]]
    note_machine_change();  // The policy may have counted on cores that stay withheld.
  if (loans_) loans_->follow(job.cores, /*are_free=*/true);
  if (loans_) end_loan(job);
  running_.remove(job);
  if (placement_ != nullptr) placement_->release(job);
  if (launcher_ != nullptr) launcher_->release(job);
}

void Replay::withdraw(RunningJob& job) {
  vacate(job);
  job.start = now();
  outcome_.records[job.request->id].state = JobState::kWaiting;
  policy_->on_finish(job, {.interrupted = true}, *this);
}

void Replay::turn_away(const RunningJob& job, const std::string& reason) {
  withdraw(running_.find(job.request->id));
  reject(job.request->id, reason);
  needs_pass_ = true;
}

Progress Replay::close_course(const RunningJob& job, Seconds run_time) {
  Attempt& attempt = attempts_[job.slot];
  const JobId id = attempt.request->id;
  if (is_being_saved(job)) {
    auto [progress, since] = saving_.extract(id).mapped();
    progress.overhead += now() - since;
    return progress;
  }
  if (attempt.execution == nullptr) {
    const Course course = checkpoints_->course_of(id, attempt.work);
    return course.progress(attempt.length - length_left(job), attempt.length, run_time);
  }
  const ScriptUse use = runner_->stop(id);
  attempt.execution->on_script_end(as_held(job), use);
  if (attempt.joules) attempt.joules = use.joules;
  return use.progress;
}

[[gnu::always_inline]] inline Ending Replay::ending_of(const RunningJob& job, const End& why, Seconds run_time) const {
  const Attempt& attempt = attempts_[job.slot];
  const JobId id = attempt.request->id;
  const Seconds scale = cluster_.duration(1, job.slowest_class);
  const bool is_flexible = sizes_of(*job.asked) != nullptr;
  Ending ending{.run_time = attempt.length};
  ending.interrupted = why.state == JobState::kWaiting || why.state == JobState::kFailed || workload_.is_unfinished(id);
  if (ending.interrupted) {
    ending.run_time = (is_flexible ? (now() - job.start) / job.time_factor : run_time) / scale;
  } else if (attempt.execution != nullptr && !is_flexible) {
    ending.run_time = (outcome_.history(id).saved_time + run_time) / scale;
  } else if (checkpoints_ != nullptr) {
    ending.run_time = with_checkpoints(work_of(*job.asked));
  }
  if (const float used = workload_.jobs[id].used_memory_per_core; used > 0)
    ending.used_memory_per_core = static_cast<Bytes>(used);
  return ending;
}

Seconds Replay::end(RunningJob& job, const End& why, Seconds run_time) {
  const JobId id = job.request->id;
  const bool has_course = attempts_[job.slot].execution != nullptr || checkpoints_ != nullptr;
  const Progress progress = has_course ? close_course(job, run_time) : Progress();
  const Ending ending = ending_of(job, why, run_time);
  JobRecord& record = outcome_.records[id];
  record.run_time = run_time;
  vacate(job);
  policy_->on_finish(job, ending, *this);
  if (why.state == JobState::kWaiting) {
    record.state = JobState::kWaiting;
    const Seconds saved_time = keep_attempt(job, why, progress);
    if (flexible_) mold(id, nullptr);
    queue(id);
    return saved_time;
  }
  const CoreSet& cores = as_held(job).cores;
  record.first_range = static_cast<std::uint32_t>(outcome_.ranges.size());
  record.range_count = static_cast<std::uint32_t>(cores.size());
  for (const CoreRange& range : cores) outcome_.ranges.push_back(range);
  if (checkpoints_ != nullptr) checkpoints_->on_end(id, progress);
  retire(id, why.state);
  const bool is_killed = why.state == JobState::kKilled;
  notify(why.state == JobState::kCompleted ? JobEvent::kEnded
         : is_killed                       ? JobEvent::kKilled
                                           : JobEvent::kFailed,
         id, why.reason);
  return 0;
}

Seconds Replay::keep_attempt(const RunningJob& job, const End& why, const Progress& progress) {
  using enum JobEvent;
  constexpr std::array kEvents{kRequeued, kRequeued, kSuspended, kSaved, kResized};
  const Attempt& attempt = attempts_[job.slot];
  const Resized* const resized = attempt.is_resized ? resized_[job.slot].get() : nullptr;
  const JobRequest& request = resized != nullptr ? *resized->as_run : *attempt.request;
  const JobRecord& record = outcome_.records[request.id];
  const auto loan = resized != nullptr ? resized->loan : std::span<const CoreRange>();
  const int cores = resized != nullptr ? resized->held_cores : job.held_cores();
  outcome_.earlier_attempts.push_back(
      {{record.start, record.run_time, 0, request.id, cores}, 0, request.cores, why.cause});
  if (cluster_.has_prices() && workload_.is_measured(request))
    outcome_.earlier_cost += cluster_.cost_of(as_held(job).cores, record.run_time);
  if (attempt_listener_) attempt_listener_({request, record, why.cause, job.cores, loan});
  if (checkpoints_ != nullptr) checkpoints_->on_interruption(attempt.work, progress);
  const Seconds saved_time = outcome_.earlier_attempts.back().saved_time;
  notify(kEvents[static_cast<std::size_t>(why.cause)], request, why.reason);
  return saved_time;
}

Seconds Replay::work_kept(const JobRequest& job) const {
  if (checkpoints_ == nullptr) return 0;
  const Seconds earlier = checkpoints_->course_of(job.id, work_of(job)).done;
  if (outcome_.records[job.id].state != JobState::kRunning) return earlier;
  const RunningJob& running = running_.find(job.id);
  const Attempt& attempt = attempts_[running.slot];
  if (!attempt.is_resized || is_being_saved(running)) return earlier;
  const RunningJob& held = resized_[running.slot]->job;
  const Course course = checkpoints_->course_of(job.id, attempt.work);
  const Progress since = course.progress(attempt.length - length_left(running), attempt.length, now() - held.start);
  return earlier + since.work * time_factor(job) / time_factor(*held.request);
}

void Replay::node_down(NodeId node, OnFailure action) {
  if (!machine_.is_up(node)) return;
  const auto victims =
      jobs_that([&](const RunningJob& job) { return overlaps(as_held(job).cores, cluster_.node_cores(node)); });
  for (const auto& extension : extensions_) extension->on_node_change(node, false);
  const bool requeues = action == OnFailure::kRequeue;
  const End why{requeues ? JobState::kWaiting : JobState::kFailed, "one of its nodes failed", Interruption::kFailure};
  double lost_work = 0;
  std::int64_t attempts = 0;
  for (const JobId victim : victims) {
    attempts += has_begun(running_.find(victim)) ? 1 : 0;
    lost_work += interrupt(running_.find(victim), why);
  }
  add_to_metric(outcome_, "failures.lost_work", lost_work);
  add_to_metric<std::int64_t>(outcome_, "failures.requeued", requeues ? attempts : 0);
  add_to_metric<std::int64_t>(outcome_, "failures.failed", requeues ? 0 : attempts);
  machine_.take_down(node);
  note_machine_change();
}

void Replay::node_up(NodeId node) {
  if (machine_.is_up(node)) return;
  machine_.bring_up(node);
  for (const auto& extension : extensions_) extension->on_node_change(node, true);
  note_machine_change();
}

}  // namespace egret
