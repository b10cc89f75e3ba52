// A job's attempts to run, each from the policy's decision to its end.

#include "models/replay/replay.hpp"

namespace egret {
namespace {

constexpr std::string_view kSavedByPolicy = "the policy saved it";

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
  const JobRequest& asked = shown(job.id);
  const JobRequest& sized =
      decision.molded != nullptr || flexible_ || !outcome_.molded.empty() ? mold(job.id, decision.molded) : asked;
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
  RunningJob& running = open(asked, sized, allocation->grant, decision.estimate);
  if (!allocation->nodes.empty()) running.shares = allocation->nodes;
  if (placement_ != nullptr && !decision.is_pinned) {
    named = placement_->choose_at_once(truth, *allocation);
    allocation = named ? &*named : nullptr;
  }
  if (allocation != nullptr) {
    const bool spares_loans = loans_ && !loans_->empty() && allocation->nodes.empty() && !machine_.has_slept();
    spares_loans ? loans_->name_cores(allocation->grant, running.cores)
                 : machine_.name_cores(*allocation, running.cores);
    begin(running);
  } else {
    machine_.promise(truth, running.grant, running.shares);
    if (launcher_ != nullptr) launcher_->on_promise(running);
    placement_->acquire(running);
  }
  return running;
}

RunningJob& Replay::open(const JobRequest& asked, const JobRequest& sized, const Grant& grant, Seconds estimate) {
  RunningJob& running = running_.add(sized);
  running.asked = &asked;
  running.time_factor = flexible_ ? time_factor(sized) / time_factor(asked) : 1;
  if (grant.size() == 1) {
    set_grant(running.grant, grant[0]);
  } else {
    running.grant = grant;
  }
  running.slowest_class = cluster_.slowest_class(grant);
  running.start = now();
  running.deadline = cluster_.end_time(now(), sized.limit, running.slowest_class);
  const PowerBudget* const power = machine_.power();
  running.draw = power != nullptr ? power->claim(sized, grant, 0).draw : 0;
  if (running.slot >= attempts_.size()) attempts_.resize(running.slot + 1);
  attempts_[running.slot] = {.request = &as_run(sized.id)};
  JobRecord& record = outcome_.records[sized.id];
  record.state = JobState::kRunning;
  record.estimate = static_cast<float>(flexible_ ? estimate / time_factor(asked) : estimate);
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
  const JobRequest& asked = mold(job, nullptr);
  RunningJob& running = open(asked, asked, cluster_.grant_of(cores), as_run(job).limit);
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
  if (record.attempts < std::numeric_limits<std::uint16_t>::max()) ++record.attempts;
  arrivals_.on_progress(truth.id, Dependency::After::kStart, now());
  run_course(job, job, truth);
  if (const Sizes* const sizes = sizes_of(truth); sizes != nullptr && sizes->shares_equally && job.request == job.asked)
    let_grow(job, 1, sizes->most);
}

/// Up to its limit, at the reference speed.
Seconds Replay::work_of(const JobRequest& job) const {
  return *outcome_.histories[job.id].time_alone * time_factor(job);
}

/// The job works on from now, on the cores of `held`.
void Replay::run_course(RunningJob& job, const RunningJob& held, const JobRequest& as_run) {
  JobRecord& record = outcome_.records[as_run.id];
  record.start = now();
  record.slowest_class = static_cast<std::uint16_t>(job.slowest_class);
  record.first_range = static_cast<std::uint32_t>(outcome_.ranges.size());
  record.range_count = static_cast<std::uint32_t>(held.cores.size());
  for (const CoreRange& range : held.cores) outcome_.ranges.push_back(range);
  notify(JobEvent::kStarted, as_run);

  const Job& logged = workload_.jobs[as_run.id];
  const Seconds limit = allowed_time(logged.request);
  Attempt& attempt = attempts_[job.slot];
  attempt = {attempt.request, logged.run_time, std::min(logged.run_time, limit), 0, now(), true};
  attempt.is_resized = &held != &job;
  attempt.is_cut_short = with_checkpoints(logged.run_time) > limit + workload_.grace;
  if (checkpoints_ != nullptr) {
    attempt.work = work_of(as_run);
    attempt.length = checkpoints_->course_of(as_run.id, attempt.work).length(attempt.work);
  }
  for (Execution* execution : executions_) {
    auto script = execution->script_for(held);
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
  if (launcher_ != nullptr) launcher_->on_launch(held);
}

void Replay::follow_script(RunningJob& job, Script script) {
  Attempt& attempt = attempts_[job.slot];
  const JobId id = attempt.request->id;
  Course course = checkpoints_ != nullptr ? checkpoints_->course_of(id, script.work) : Course();
  course.written = 0;  // A script begins that checkpoint again.
  attempt.work = script.work;
  attempt.length = course.length(course.work_within(allowed_time(as_run(id))));
  attempt.is_cut_short = true;
  attempt.has_end = script.is_killed_at_limit;
  if (script.counts_joules) attempt.joules = 0;
  course.cost = cluster_.duration(course.cost, job.slowest_class);
  course.restart = cluster_.duration(course.restart, job.slowest_class);
  const End why{script.end, script.end == JobState::kErrored ? "it returned an error" : ""};
  runner_->start(id, std::move(script), course, [this, &job, why] {
    end(job, why, now() - as_held(job).start);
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
  if (attempt.is_resized) resized_[job.slot].job.rate = rate;
  if (attempt.execution != nullptr && !is_being_saved(job)) runner_->set_rate(id, rate);
  if (!attempt.has_end) return;
  const Seconds finish = cluster_.end_time(now(), attempt.left / rate, job.slowest_class);
  outcome_.records[id].run_time = finish - as_held(job).start;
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

void Replay::take_off(const RunningJob& job, End why) {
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
double Replay::interrupt(RunningJob& job, End why) {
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

[[gnu::always_inline]] inline Ending Replay::ending_of(const RunningJob& job, End why, Seconds run_time) const {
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

Seconds Replay::end(RunningJob& job, End why, Seconds run_time) {
  const JobId id = job.request->id;
  const bool has_course = attempts_[job.slot].execution != nullptr || checkpoints_ != nullptr;
  const Progress progress = has_course ? close_course(job, run_time) : Progress();
  const Ending ending = ending_of(job, why, run_time);
  outcome_.records[id].run_time = run_time;
  vacate(job);
  policy_->on_finish(job, ending, *this);
  if (why.state == JobState::kWaiting) {
    outcome_.records[id].state = JobState::kWaiting;
    const Seconds saved_time = keep_attempt(job, why, progress);
    if (flexible_) mold(id, nullptr);
    queue(id);
    return saved_time;
  }
  if (checkpoints_ != nullptr) checkpoints_->on_end(id, progress);
  retire(id, why.state);
  const bool is_killed = why.state == JobState::kKilled;
  notify(why.state == JobState::kCompleted ? JobEvent::kEnded
         : is_killed                       ? JobEvent::kKilled
                                           : JobEvent::kFailed,
         id, why.reason);
  return 0;
}

Seconds Replay::keep_attempt(const RunningJob& job, End why, const Progress& progress) {
  using enum JobEvent;
  constexpr std::array kEvents{kRequeued, kRequeued, kSuspended, kSaved, kResized};
  const Attempt& attempt = attempts_[job.slot];
  const JobRequest& request = attempt.is_resized ? *resized_[job.slot].as_run : *attempt.request;
  outcome_.earlier_attempts.push_back({request, outcome_.records[request.id], why.cause});
  if (checkpoints_ != nullptr) checkpoints_->on_interruption(attempt.work, progress);
  const Seconds saved_time = outcome_.earlier_attempts.back().saved_time;
  notify(kEvents[static_cast<std::size_t>(why.cause)], request, why.reason);
  return saved_time;
}

Seconds Replay::work_kept(const JobRequest& job) const {
  return checkpoints_ != nullptr ? checkpoints_->course_of(job.id, work_of(job)).done : 0;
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
