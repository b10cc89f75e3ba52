// A job's attempts to run, each from the policy's decision to its end.

#include <algorithm>

#include "models/replay/replay.hpp"

namespace egret {
namespace {

template <class Number>
void add_to_metric(Outcome& outcome, const std::string& name, Number amount) {
  std::get<Number>(outcome.metrics.try_emplace(name, Number{}).first->second) += amount;
}

}  // namespace

const RunningJob& Replay::carry_out(const JobRequest& job, const Decision& decision) {
  if (outcome_.records[job.id].state != JobState::kWaiting) {
    throw SimulationError("{} started job {}, which is not waiting", options_.policy_name, name_of(job.id));
  }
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
  if (start_watcher_) start_watcher_(job);
  RunningJob& running = open(shown, allocation->grant, decision.estimate);
  if (!allocation->nodes.empty()) running.shares = allocation->nodes;
  if (placement_ != nullptr) {
    named = placement_->choose_at_once(truth, *allocation);
    allocation = named ? &*named : nullptr;
  }
  if (allocation != nullptr) {
    machine_.name_cores(*allocation, running.cores);
    begin(running);
  } else {
    machine_.promise(truth, running.grant, running.shares);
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
  if (running.slot >= attempts_.size()) attempts_.resize(running.slot + 1);
  attempts_[running.slot] = {.request = &as_run(shown.id)};
  JobRecord& record = outcome_.records[shown.id];
  record.state = JobState::kRunning;
  record.estimate = static_cast<float>(estimate);
  return running;
}

void Replay::placed(JobId job, const CoreSet& cores, Machine::Shares shares) {
  RunningJob& running = running_.find(job);
  if (cluster_.grant_of(cores) != running.grant) {
    throw SimulationError("job {} was placed on other cores than its grant's", name_of(job));
  }
  machine_.withdraw_promise(as_run(job), running.grant, running.shares);
  outcome_.records[job].search_time = static_cast<float>(now() - running.start);
  running.cores = cores;
  running.shares.assign(shares.begin(), shares.end());
  running.start = now();
  running.deadline = cluster_.end_time(now(), running.request->limit, running.slowest_class);
  policy_->on_delayed_start(running);
  needs_pass_ = true;
  begin(running);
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

const RunningJob& Replay::start_on(JobId job, const CoreSet& cores, Seconds search_time, Machine::Shares shares) {
  if (outcome_.records[job].state != JobState::kWaiting) {
    throw SimulationError("{} started job {}, which is not waiting", options_.policy_name, name_of(job));
  }
  const JobRequest& shown = mold(job, nullptr);
  RunningJob& running = open(shown, cluster_.grant_of(cores), as_run(job).limit);
  outcome_.records[job].search_time = static_cast<float>(search_time);
  running.cores = cores;
  running.shares.assign(shares.begin(), shares.end());
  begin(running);
  return running;
}

void Replay::begin(RunningJob& job) {
  const JobRequest& truth = *attempts_[job.slot].request;
  machine_.take(truth, job.cores, job.shares);
  JobRecord& record = outcome_.records[truth.id];
  record.start = now();
  record.slowest_class = static_cast<std::uint16_t>(job.slowest_class);
  record.first_range = static_cast<std::uint32_t>(outcome_.ranges.size());
  record.range_count = static_cast<std::uint32_t>(job.cores.size());
  if (record.attempts < std::numeric_limits<std::uint16_t>::max()) ++record.attempts;
  for (const CoreRange& range : job.cores) outcome_.ranges.push_back(range);
  notify(JobEvent::kStarted, truth.id);

  const bool is_executed = execution_ != nullptr && execution_->begin(job);
  const Seconds work = is_executed ? kNever : workload_.jobs[truth.id].run_time;
  attempts_[job.slot] = {&truth, work, now(), is_executed, work > truth.limit + workload_.grace};
  if (is_executed && !execution_->kills_at_limit(job)) return;
  record.run_time = cluster_.duration(std::min(work, truth.limit), job.slowest_class);
  running_.end_at(job, cluster_.grid().after(now(), record.run_time));
}

void Replay::set_rate(JobId id, double rate) {
  const bool is_running = outcome_.records[id].state == JobState::kRunning && !running_.find(id).cores.empty();
  if (!is_running || attempts_[running_.find(id).slot].is_executed || !(rate >= 0)) {
    throw SimulationError("job {} was given the rate {}, which only a replayed job that runs can have", name_of(id),
                          rate);
  }
  RunningJob& job = running_.find(id);
  Attempt& attempt = attempts_[job.slot];
  const Seconds done = (now() - attempt.since) * job.rate / cluster_.duration(1, job.slowest_class);
  attempt.work_left = std::max(0.0, attempt.work_left - done);
  attempt.since = now();
  job.rate = rate;
  const Seconds finish =
      attempt.work_left > 0 ? cluster_.end_time(now(), attempt.work_left / rate, job.slowest_class) : now();
  const Seconds limit = cluster_.end_time(job.start, attempt.request->limit, job.slowest_class);
  attempt.is_cut_short = finish > limit;
  outcome_.records[id].run_time = std::min(finish, limit) - job.start;
  running_.cancel_end(job);
  running_.end_at(job, std::min(finish, limit));
}

void Replay::end_due_jobs() {
  while (RunningJob* const job = running_.pop_ended(now())) {
    const Attempt& attempt = attempts_[job->slot];
    if (attempt.is_executed) execution_->abort(*job);
    end(*job, attempt.is_cut_short ? End::kKilled : End::kCompleted, outcome_.records[job->request->id].run_time);
    needs_pass_ = true;
  }
}

void Replay::finished(JobId job, bool was_cut_short) {
  RunningJob& running = running_.find(job);
  end(running, was_cut_short ? End::kKilled : End::kCompleted, now() - running.start);
  needs_pass_ = true;
}

void Replay::take_off(const RunningJob& job, End why) {
  const JobId id = job.request->id;
  if (outcome_.records[id].state != JobState::kRunning || &running_.find(id) != &job || job.cores.empty()) {
    throw SimulationError("{} stopped job {}, which is not running", options_.policy_name, name_of(id));
  }
  add_to_metric<std::int64_t>(outcome_, "stops.count", 1);
  add_to_metric(outcome_, "stops.lost_work", (now() - job.start) * job.request->cores);
  if (why == End::kCancelled) add_to_metric<std::int64_t>(outcome_, "stops.cancelled", 1);
  interrupt(running_.find(id), why);
}

void Replay::interrupt(RunningJob& job, End why) {
  if (attempts_[job.slot].is_executed) execution_->abort(job);
  end(job, why, now() - job.start);
}

void Replay::end(RunningJob& job, End why, Seconds run_time) {
  const Attempt attempt = attempts_[job.slot];
  const JobId id = attempt.request->id;
  const Job& truth = workload_.jobs[id];
  JobRecord& record = outcome_.records[id];
  record.run_time = run_time;
  machine_.release(*attempt.request, job.cores, job.shares);
  running_.remove(job);
  if (placement_ != nullptr) placement_->release(job);

  Ending ending{.run_time = std::min(truth.run_time, attempt.request->limit),
                .interrupted = why != End::kCompleted && why != End::kKilled};
  if (ending.interrupted || attempt.is_executed || attempt.since != job.start || job.rate != 1) {
    ending.run_time = run_time / cluster_.duration(1, job.slowest_class);
  }
  if (truth.used_memory_per_core > 0) ending.used_memory_per_core = static_cast<Bytes>(truth.used_memory_per_core);
  policy_->on_finish(job, ending, *this);

  constexpr std::string_view kNodeFailed = "one of its nodes failed";
  switch (why) {
    case End::kCompleted:
      retire(id, JobState::kCompleted);
      return notify(JobEvent::kEnded, id);
    case End::kKilled:
      retire(id, JobState::kKilled);
      return notify(JobEvent::kKilled, id);
    case End::kFailed:
    case End::kCancelled:
      retire(id, JobState::kFailed);
      return notify(JobEvent::kFailed, id, why == End::kCancelled ? "the policy cancelled it" : kNodeFailed);
    case End::kLostNode:
    case End::kStopped:
      record.state = JobState::kWaiting;
      outcome_.lost_attempts.push_back({*attempt.request, record, why == End::kStopped});
      notify(JobEvent::kRequeued, id, why == End::kStopped ? "the policy stopped it" : kNodeFailed);
      return queue(id);
  }
}

void Replay::node_down(NodeId node, OnFailure action) {
  if (!machine_.is_up(node)) return;
  machine_.set_time(now());
  end_due_jobs();
  for (const auto& extension : extensions_) extension->on_node_change(node, false);
  const CoreRange lost = cluster_.node_cores(node);
  const auto overlaps = [&](CoreRange range) { return range.begin < lost.end && lost.begin < range.end; };
  std::vector<JobId> victims;
  for (const RunningJob* job : running()) {
    if (std::ranges::any_of(job->cores, overlaps)) victims.push_back(job->request->id);
  }
  std::ranges::sort(victims);

  const bool requeues = action == OnFailure::kRequeue;
  double lost_work = 0;
  for (const JobId victim : victims) {
    RunningJob& job = running_.find(victim);
    lost_work += (now() - job.start) * job.request->cores;
    interrupt(job, requeues ? End::kLostNode : End::kFailed);
  }
  add_to_metric(outcome_, "failures.lost_work", lost_work);
  add_to_metric<std::int64_t>(outcome_, "failures.requeued", requeues ? std::ssize(victims) : 0);
  add_to_metric<std::int64_t>(outcome_, "failures.failed", requeues ? 0 : std::ssize(victims));
  machine_.take_down(node);
  policy_->on_machine_change();
  needs_pass_ = true;
}

void Replay::node_up(NodeId node) {
  if (machine_.is_up(node)) return;
  machine_.bring_up(node);
  for (const auto& extension : extensions_) extension->on_node_change(node, true);
  policy_->on_machine_change();
  needs_pass_ = true;
}

}  // namespace egret
