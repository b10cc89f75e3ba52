// A job's attempts to run, each from the policy's decision to its end.

#include "models/replay/replay.hpp"

namespace egret {
namespace {

template <class Number>
void add_to_metric(Outcome& outcome, const std::string& name, Number amount) {
  std::get<Number>(outcome.metrics.try_emplace(name, Number{}).first->second) += amount;
}

}  // namespace

inline void Replay::check_is_waiting(JobId job) const {
  if (outcome_.records[job].state == JobState::kWaiting) return;
  throw SimulationError("{} started job {}, which is not waiting", options_.policy_name, name_of(job));
}

const RunningJob& Replay::carry_out(const JobRequest& job, const Decision& decision) {
  check_is_waiting(job.id);
  const JobRequest& shown = mold(job.id, decision.molded);
  const JobRequest& truth = as_run(job.id);
  const Allocation* allocation = &decision.allocation;
  std::optional<Allocation> named;
  if (!allocation->nodes.empty()) {
    if (!machine_.allows(truth, *allocation)) allocation = nullptr;
  } else if (!machine_.fits_by_count(truth, allocation->grant)) {
    named = machine_.place_in(truth, allocation->grant);
    allocation = named ? &*named : nullptr;
  }
  if (allocation == nullptr) {
    throw SimulationError(
        "{} started job {} at {} on cores or memory that are not free, or not in the shape that it asks for",
        options_.policy_name, name_of(job.id), workload_.origin + now());
  }
  for (const auto& extension : extensions_) extension->on_decision(job);
  RunningJob& running = open(shown, allocation->grant, decision.estimate);
  if (!allocation->nodes.empty()) running.shares = allocation->nodes;
  if (placement_ != nullptr && !decision.is_pinned) {
    named = placement_->choose_at_once(truth, *allocation);
    allocation = named ? &*named : nullptr;
  }
  if (allocation != nullptr) {
    machine_.name_cores(*allocation, running.cores);
    begin(running);
  } else {
    machine_.promise(truth, running.grant, running.shares);
    if (launcher_ != nullptr) launcher_->on_promise(running);
    placement_->acquire(running);
  }
  return running;
}

/// Notes the shape in which the job is about to run, and returns its request as the policy sees it then.
const JobRequest& Replay::mold(JobId job, const JobRequest* molded) {
  const JobRequest& request = workload_.jobs[job].request;
  const JobRequest& shown = concealment_->show(request);
  if (molded == nullptr) {
    if (!outcome_.molded.empty()) outcome_.molded.erase(job);
    return shown;
  }
  const auto with_mold = [&](JobRequest base) {
    base.cores = molded->cores;
    base.memory_per_core = molded->memory_per_core;
    base.allowed_classes = molded->allowed_classes;
    base.limit = molded->limit;
    return base;
  };
  outcome_.molded.insert_or_assign(job, with_mold(request));
  return shown_molds_.emplace_back(with_mold(shown));
}

RunningJob& Replay::open(const JobRequest& shown, const Grant& grant, Seconds estimate) {
  RunningJob& running = running_.add(shown);
  if (grant.size() == 1) {
    set_grant(running.grant, grant[0]);
  } else {
    running.grant = grant;
  }
  running.slowest_class = cluster_.slowest_class(grant);
  running.start = now();
  running.deadline = cluster_.end_time(now(), shown.limit, running.slowest_class);
  const PowerBudget* const power = machine_.power();
  running.draw = power != nullptr ? power->claim(shown, grant, 0).draw : 0;
  if (running.slot >= attempts_.size()) attempts_.resize(running.slot + 1);
  attempts_[running.slot] = {.request = &as_run(shown.id)};
  JobRecord& record = outcome_.records[shown.id];
  record.state = JobState::kRunning;
  record.estimate = static_cast<float>(estimate);
  record.search_time = 0;
  return running;
}

void Replay::placed(JobId job, const CoreSet& cores, Machine::Shares shares) {
  RunningJob& running = running_.find(job);
  if (cluster_.grant_of(cores) != running.grant) {
    throw SimulationError("job {} was placed on other cores than its grant's", name_of(job));
  }
  machine_.withdraw_promise(as_run(job), running.grant, running.shares);
  running.cores = cores;
  running.shares.assign(shares.begin(), shares.end());
  postpone(running, now());
  begin(running);
  policy_->on_delayed_start(running);
  needs_pass_ = true;
}

bool Replay::try_to_place(
    JobId job, const std::function<std::optional<Allocation>(const JobRequest&, const Allocation&)>& choose) {
  const RunningJob& running = running_.find(job);
  machine_.set_time(now());
  machine_.withdraw_promise(as_run(job), running.grant, running.shares);
  const std::optional<Allocation> chosen = choose(as_run(job), {running.grant, running.shares});
  CoreSet cores;
  if (chosen) machine_.name_cores(*chosen, cores);
  machine_.promise(as_run(job), running.grant, running.shares);
  if (chosen) placed(job, cores, running.shares.empty() ? Machine::Shares() : chosen->nodes);
  return chosen.has_value();
}

void Replay::start_on(JobId job, const CoreSet& cores, Seconds search_time, Machine::Shares shares) {
  check_is_waiting(job);
  const JobRequest& shown = mold(job, nullptr);
  RunningJob& running = open(shown, cluster_.grant_of(cores), as_run(job).limit);
  outcome_.records[job].search_time = static_cast<float>(search_time);
  running.cores = cores;
  running.shares.assign(shares.begin(), shares.end());
  begin(running);
  policy_->on_start(running);
  needs_pass_ = true;
}

void Replay::postpone(RunningJob& job, Seconds start) {
  outcome_.records[job.request->id].search_time += static_cast<float>(start - job.start);
  job.start = start;
  job.deadline = cluster_.end_time(start, job.request->limit, job.slowest_class);
}

/// The job has its cores. Until it has begun, the time that it has among the ends is that of its launch.
void Replay::begin(RunningJob& job) {
  const Seconds start = launcher_ != nullptr ? launcher_->prepare(job) : now();
  machine_.take(*attempts_[job.slot].request, job.cores, job.shares);
  if (start == now()) return launch(job);
  if (start == kNever) return;
  postpone(job, start);
  running_.end_at(job, start);
}

void Replay::launch_at(const RunningJob& job, Seconds time) {
  postpone(running_.find(job.request->id), time);
  running_.end_at(job, time);
  policy_->on_delayed_start(job);
  needs_pass_ = true;
}

[[gnu::always_inline]] inline void Replay::launch(RunningJob& job) {
  const JobRequest& truth = *attempts_[job.slot].request;
  JobRecord& record = outcome_.records[truth.id];
  record.start = now();
  record.slowest_class = static_cast<std::uint16_t>(job.slowest_class);
  record.first_range = static_cast<std::uint32_t>(outcome_.ranges.size());
  record.range_count = static_cast<std::uint32_t>(job.cores.size());
  if (record.attempts < std::numeric_limits<std::uint16_t>::max()) ++record.attempts;
  for (const CoreRange& range : job.cores) outcome_.ranges.push_back(range);
  notify(JobEvent::kStarted, truth.id);
  arrivals_.on_progress(truth.id, Dependency::After::kStart, now());

  const Seconds work = workload_.jobs[truth.id].run_time;
  Seconds length = work;
  Seconds limit = allowed_time(truth);
  if (checkpoints_ != nullptr) {
    const Course course = checkpoints_->course_of(truth.id, work);
    length = course.length(work);
    limit = course.limit_left(limit);
  }
  Attempt& attempt = attempts_[job.slot] = {&truth, work, std::min(length, limit), 0, now(), true};
  attempt.is_cut_short = length > limit + workload_.grace;
  for (Execution* execution : executions_) {
    auto script = execution->script_for(job);
    if (!script) continue;
    attempt.execution = execution;
    follow_script(job, *std::move(script));
    break;
  }
  attempt.left = attempt.length;
  if (attempt.has_end) {
    record.run_time = cluster_.duration(attempt.length, job.slowest_class);
    running_.end_at(job, cluster_.grid().after(now(), record.run_time));
  }
  if (launcher_ != nullptr) launcher_->on_launch(job);
}

void Replay::follow_script(RunningJob& job, Script script) {
  Attempt& attempt = attempts_[job.slot];
  Course course = checkpoints_ != nullptr ? checkpoints_->course_of(attempt.request->id, script.work) : Course();
  attempt.work = script.work;
  attempt.length = course.limit_left(allowed_time(*attempt.request));
  attempt.is_cut_short = true;
  attempt.has_end = script.is_killed_at_limit;
  if (script.counts_joules) attempt.joules = 0;
  course.cost = cluster_.duration(course.cost, job.slowest_class);
  course.restart = cluster_.duration(course.restart, job.slowest_class);
  const End why{script.end, script.end == JobState::kErrored ? "it returned an error" : ""};
  runner_->start(attempt.request->id, std::move(script), course, [this, &job, why] {
    end(job, why, now() - job.start);
    needs_pass_ = true;
  });
}

Seconds Replay::length_left(const RunningJob& job) const {
  const Attempt& attempt = attempts_[job.slot];
  return std::max(0.0, attempt.left - (now() - attempt.since) * job.rate / cluster_.duration(1, job.slowest_class));
}

void Replay::set_rate(JobId id, double rate) {
  if (outcome_.records[id].state != JobState::kRunning || !has_begun(running_.find(id)) || !(rate > 0))
    throw SimulationError("job {} was given the rate {}; it must be running, at a rate above 0", name_of(id), rate);
  RunningJob& job = running_.find(id);
  Attempt& attempt = attempts_[job.slot];
  attempt.left = length_left(job);
  attempt.since = now();
  job.rate = rate;
  if (attempt.execution != nullptr) runner_->set_rate(id, rate);
  if (!attempt.has_end) return;
  const Seconds finish = cluster_.end_time(now(), attempt.left / rate, job.slowest_class);
  outcome_.records[id].run_time = finish - job.start;
  running_.cancel_end(job);
  running_.end_at(job, finish);
}

void Replay::end_due_jobs() {
  while (RunningJob* const job = running_.pop_ended(now())) {
    const Attempt& attempt = attempts_[job->slot];
    if (!attempt.has_begun) [[unlikely]] {
      launch(*job);
      continue;
    }
    end(*job, {attempt.is_cut_short ? JobState::kKilled : JobState::kCompleted},
        outcome_.records[job->request->id].run_time);
    needs_pass_ = true;
  }
}

void Replay::take_off(const RunningJob& job, End why) {
  const JobId id = job.request->id;
  if (outcome_.records[id].state != JobState::kRunning || &running_.find(id) != &job || job.cores.empty()) {
    throw SimulationError("{} stopped job {}, which is not running", options_.policy_name, name_of(id));
  }
  if (has_begun(job)) add_to_metric<std::int64_t>(outcome_, why.suspends ? "stops.suspended" : "stops.count", 1);
  if (has_begun(job) && why.state == JobState::kFailed) add_to_metric<std::int64_t>(outcome_, "stops.cancelled", 1);
  add_to_metric(outcome_, "stops.lost_work", interrupt(running_.find(id), why));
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
    take_off(running_.find(job), {then, reason, true});
    needs_pass_ = true;
  }
  return begun;
}

/// A job that has not begun loses nothing, and is queued again whatever the cause.
double Replay::interrupt(RunningJob& job, End why) {
  const JobRequest& request = *attempts_[job.slot].request;
  if (!has_begun(job)) {
    withdraw(job);
    queue(request.id);
    return 0;
  }
  const Seconds run_time = now() - job.start;
  const int cores = request.cores;
  return (run_time - end(job, why, run_time)) * cores;
}

[[gnu::always_inline]] inline void Replay::vacate(RunningJob& job) {
  machine_.release(*attempts_[job.slot].request, job.cores, job.shares);
  if (machine_.withholds_nodes()) [[unlikely]]
    note_machine_change();  // The policy may have counted on cores that stay withheld.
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
  if (attempt.execution == nullptr)
    return checkpoints_->course_of(id, attempt.work)
        .progress(attempt.length - length_left(job), attempt.length, run_time);
  const ScriptUse use = runner_->stop(id);
  attempt.execution->on_script_end(job, use);
  if (attempt.joules) attempt.joules = use.joules;
  return use.progress;
}

Seconds Replay::end(RunningJob& job, End why, Seconds run_time) {
  const Attempt& attempt = attempts_[job.slot];
  const JobRequest& request = *attempt.request;
  const JobId id = request.id;
  const bool goes_on = why.state == JobState::kWaiting;
  Ending ending{.run_time = attempt.length, .interrupted = goes_on || why.state == JobState::kFailed};
  Progress progress;
  if (attempt.execution != nullptr || checkpoints_ != nullptr) [[unlikely]] {
    progress = close_course(job, run_time);
    ending.run_time = attempt.execution != nullptr
                          ? (outcome_.history(id).saved_time + run_time) / cluster_.duration(1, job.slowest_class)
                          : std::min(with_checkpoints(attempt.work), allowed_time(request));
  }
  ending.interrupted = ending.interrupted || workload_.is_unfinished(id);
  if (ending.interrupted) ending.run_time = run_time / cluster_.duration(1, job.slowest_class);
  if (const float used = workload_.jobs[id].used_memory_per_core; used > 0)
    ending.used_memory_per_core = static_cast<Bytes>(used);

  outcome_.records[id].run_time = run_time;
  vacate(job);
  policy_->on_finish(job, ending, *this);
  if (goes_on) return requeue(job, why, progress);

  if (checkpoints_ != nullptr) checkpoints_->on_end(id, attempt.work, progress, /*goes_on=*/false);
  retire(id, why.state);
  const bool is_killed = why.state == JobState::kKilled;
  notify(why.state == JobState::kCompleted ? JobEvent::kEnded
         : is_killed                       ? JobEvent::kKilled
                                           : JobEvent::kFailed,
         id, why.reason);
  return 0;
}

Seconds Replay::requeue(const RunningJob& job, End why, const Progress& progress) {
  const Attempt& attempt = attempts_[job.slot];
  const JobId id = attempt.request->id;
  JobRecord& record = outcome_.records[id];
  record.state = JobState::kWaiting;
  outcome_.lost_attempts.push_back({*attempt.request, record, why.is_stop,
                                    progress.saved_time - progress.saved_overhead, progress.saved_time, why.suspends});
  if (checkpoints_ != nullptr) {
    const Course course = checkpoints_->course_of(id, attempt.work);
    checkpoints_->on_end(id, attempt.work, progress, /*goes_on=*/true);
    why.suspends ? checkpoints_->on_suspension(id, course, attempt.work, progress) : checkpoints_->lose_memory(id);
  }
  const Seconds saved_time = outcome_.lost_attempts.back().saved_time;
  notify(why.suspends ? JobEvent::kSuspended : JobEvent::kRequeued, id, why.reason);
  queue(id);
  return saved_time;
}

void Replay::node_down(NodeId node, OnFailure action) {
  if (!machine_.is_up(node)) return;
  const auto victims = jobs_that([&](const RunningJob& job) { return overlaps(job.cores, cluster_.node_cores(node)); });
  for (const auto& extension : extensions_) extension->on_node_change(node, false);
  const bool requeues = action == OnFailure::kRequeue;
  const End why{requeues ? JobState::kWaiting : JobState::kFailed, "one of its nodes failed"};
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
