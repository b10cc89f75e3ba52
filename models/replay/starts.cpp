// How an attempt begins: from the policy's decision to its cores and its work.

#include "models/replay/replay.hpp"

namespace egret {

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
    const bool spares_loans = loans_ && !loans_->empty() && !machine_.has_slept();
    spares_loans ? loans_->name_cores(*allocation, running.cores) : machine_.name_cores(*allocation, running.cores);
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
  if (loans_) loans_->follow(job.cores, /*are_free=*/false);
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
  run_course(job, truth);
  if (const Sizes* const sizes = sizes_of(truth); sizes != nullptr && sizes->shares_equally && job.request == job.asked)
    let_grow(job, {.most = sizes->most});
}

/// Up to its limit, at the reference speed.
Seconds Replay::work_of(const JobRequest& job) const {
  return *outcome_.histories[job.id].time_alone * time_factor(job);
}

/// The job works on from now, in this size.
void Replay::run_course(RunningJob& job, const JobRequest& as_run) {
  JobRecord& record = outcome_.records[as_run.id];
  record.start = now();
  record.slowest_class = static_cast<std::uint16_t>(job.slowest_class);
  notify(JobEvent::kStarted, as_run);

  const Job& logged = workload_.jobs[as_run.id];
  const Seconds limit = allowed_time(logged.request);
  Attempt& attempt = attempts_[job.slot];
  attempt = {attempt.request, logged.run_time,   std::min(logged.run_time, limit), 0, now(), true, true,
             false,           attempt.is_resized};
  attempt.is_cut_short = with_checkpoints(logged.run_time) > limit + workload_.grace;
  if (checkpoints_ != nullptr) {
    attempt.work = work_of(as_run);
    attempt.length = checkpoints_->course_of(as_run.id, attempt.work).length(attempt.work);
  }
  for (Execution* execution : executions_) {
    auto script = execution->script_for(as_held(job));
    if (!script) continue;
    attempt.execution = execution;
    follow_script(job, *std::move(script));
    break;
  }
  attempt.left = attempt.length;
  if (attempt.has_end) {
    record.run_time = cluster_.duration(attempt.length, job.slowest_class);
    running_.end_at(job, cluster_.grid().after(now(), record.run_time));
  } else {
    running_.cancel_end(job);
  }
  if (launcher_ != nullptr) launcher_->on_launch(as_held(job));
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
  if (attempt.is_resized) resized_[job.slot]->job.rate = rate;
  if (attempt.execution != nullptr && !is_being_saved(job)) runner_->set_rate(id, rate);
  if (!attempt.has_end) return;
  const Seconds finish = cluster_.end_time(now(), attempt.left / rate, job.slowest_class);
  outcome_.records[id].run_time = finish - as_held(job).start;
  running_.end_at(job, finish);
}

}  // namespace egret
