#include "sim/engine/scheduler.hpp"

#include <algorithm>

#include "models/core/error.hpp"

namespace egret {
namespace {

constexpr std::size_t kJobsPerProgressReport = 256;
constexpr std::size_t kLeftOverJobsNamed = 10;

template <class Number>
void add_to_metric(Outcome& outcome, const std::string& name, Number amount) {
  std::get<Number>(outcome.metrics.try_emplace(name, Number{}).first->second) += amount;
}

}  // namespace

Scheduler::Scheduler(const RunSpec& spec, Workload& workload, Platform& platform)
    : spec_(spec),
      workload_(workload),
      platform_(platform),
      machine_(platform.cluster()),
      loop_(platform, workload.jobs.empty() ? 0 : workload.jobs.front().request.submit),
      arrivals_(workload),
      running_(workload.jobs.size()),
      concealment_(spec.settings, spec.seed) {
  outcome_.records.resize(workload.jobs.size());
  outcome_.ranges.reserve(2 * workload.jobs.size());
}

void Scheduler::set_placement(std::unique_ptr<Placement> placement) {
  placement_ = placement.get();
  add(std::move(placement));
}

void Scheduler::set_execution(std::unique_ptr<Execution> execution) {
  execution_ = execution.get();
  add(std::move(execution));
}

Outcome Scheduler::run(const Progress& progress) {
  loop_.run_actor([&] { serve(progress); });
  for (const auto& extension : extensions_) extension->report(outcome_);
  return std::move(outcome_);
}

void Scheduler::serve(const Progress& progress) {
  for (std::size_t reported = 0; done_ < workload_.jobs.size();) {
    const Seconds next = needs_pass_ ? now() : std::min({arrivals_.next_time(), running_.next_end(), wake_});
    if (!loop_.advance(next)) give_up("nothing more can happen");
    end_due_jobs();
    while (arrivals_.next_time() <= now()) submit(arrivals_.pop(), 0);
    if (needs_pass_ || wake_ <= now()) {
      needs_pass_ = false;
      wake_ = kNever;
      policy_->schedule(*this);
    }
    if (progress && done_ >= reported + kJobsPerProgressReport) {
      reported = done_;
      progress(done_, workload_.jobs.size());
    }
  }
}

void Scheduler::give_up(std::string_view why) const {
  std::string names;
  std::size_t named = 0;
  for (JobId job = 0; job < workload_.jobs.size() && named <= kLeftOverJobsNamed; ++job) {
    const JobRecord& record = outcome_.records[job];
    if (record.ran() || record.state == JobState::kRejected) continue;
    names += named == 0 ? "" : ", ";
    names += named++ < kLeftOverJobsNamed ? quote(workload_.job_names[job]) : "...";
  }
  throw SimulationError("the run cannot finish under {}: at time {} {}, and {} of {} jobs are left over: {}",
                        spec_.policy, now(), why, workload_.jobs.size() - done_, workload_.jobs.size(), names);
}

void Scheduler::submit(JobId job, std::size_t first_extension) {
  JobRequest& request = workload_.jobs[job].request;
  for (std::size_t next = first_extension; next < extensions_.size(); ++next) {
    if (!extensions_[next]->admit(request)) return;
  }
  const Cluster& cluster = machine_.cluster();
  if (!cluster.can_ever_run(request)) {
    const bool lacks_cores =
        !cluster.can_ever_run({.cores = request.cores, .allowed_classes = request.allowed_classes});
    reject(job, std::string(lacks_cores ? kTooManyCores : kTooMuchMemory));
    return;
  }
  outcome_.records[job].state = JobState::kWaiting;
  notify(JobEvent::kAccepted, job);
  policy_->on_arrival(concealment_.show(request), *this);
  needs_pass_ = true;
}

void Scheduler::enqueue(JobId job, const Extension& holder) {
  const auto position = std::ranges::find(extensions_, &holder, &std::unique_ptr<Extension>::get);
  submit(job, position - extensions_.begin() + 1);
}

void Scheduler::reject(JobId job, const std::string& reason) {
  outcome_.rejected.push_back({std::string(workload_.job_names[job]), workload_.jobs[job].line, reason});
  retire(job, JobState::kRejected);
  notify(JobEvent::kRefused, job, reason);
}

void Scheduler::wake_at(Seconds time) {
  if (!(time > now())) throw SimulationError("{} asked at {} to be woken at {}", spec_.policy, now(), time);
  wake_ = std::min(wake_, time);
}

RunningJob& Scheduler::open(JobId job, const Grant& grant, Seconds estimate) {
  JobRecord& record = outcome_.records[job];
  if (record.state != JobState::kWaiting) {
    throw SimulationError("{} started job {}, which is not waiting", spec_.policy, quote(workload_.job_names[job]));
  }
  RunningJob& running = running_.add(concealment_.show(workload_.jobs[job].request));
  running.grant = grant;
  running.slowest_class = machine_.cluster().slowest_class(grant);
  running.start = now();
  running.deadline = now() + machine_.cluster().duration(running.request->limit, running.slowest_class);
  record.state = JobState::kRunning;
  record.estimate = static_cast<float>(estimate);
  return running;
}

const RunningJob& Scheduler::start(const JobRequest& job, const Grant& grant, Seconds estimate) {
  if (!machine_.fits(workload_.jobs[job.id].request, grant)) {
    throw SimulationError("{} started job {} at {} on cores or memory that are not free", spec_.policy,
                          quote(workload_.job_names[job.id]), now());
  }
  if (start_watcher_) start_watcher_(job);
  RunningJob& running = open(job.id, grant, estimate);
  if (placement_ != nullptr) {
    machine_.promise(job, grant);
    placement_->acquire(running);
  } else {
    machine_.choose_cores(job, grant, running.cores);
    begin(running);
  }
  return running;
}

void Scheduler::placed(JobId job, const CoreSet& cores) {
  RunningJob& running = running_.find(job);
  if (machine_.cluster().grant_of(cores) != running.grant) {
    throw SimulationError("job {} was placed on other cores than its grant's", quote(workload_.job_names[job]));
  }
  machine_.withdraw_promise(*running.request, running.grant);
  outcome_.records[job].search_time = static_cast<float>(now() - running.start);
  running.cores = cores;
  running.start = now();
  running.deadline = now() + machine_.cluster().duration(running.request->limit, running.slowest_class);
  policy_->on_delayed_start(running);
  needs_pass_ = true;
  begin(running);
}

void Scheduler::start_on(JobId job, const CoreSet& cores, Seconds search_time) {
  RunningJob& running = open(job, machine_.cluster().grant_of(cores), workload_.jobs[job].request.limit);
  outcome_.records[job].search_time = static_cast<float>(search_time);
  running.cores = cores;
  begin(running);
}

void Scheduler::begin(RunningJob& job) {
  const Job& truth = workload_.jobs[job.request->id];
  machine_.take(truth.request, job.cores);
  JobRecord& record = outcome_.records[truth.request.id];
  record.start = now();
  record.slowest_class = static_cast<std::uint8_t>(job.slowest_class);
  record.first_range = static_cast<std::uint32_t>(outcome_.ranges.size());
  record.range_count = static_cast<std::uint32_t>(job.cores.size());
  if (record.attempts < std::numeric_limits<std::uint16_t>::max()) ++record.attempts;
  outcome_.ranges.insert(outcome_.ranges.end(), job.cores.begin(), job.cores.end());
  notify(JobEvent::kStarted, truth.request.id);

  if (job.slot >= is_executed_.size()) is_executed_.resize(job.slot + 1);
  is_executed_[job.slot] = execution_ != nullptr && execution_->begin(job);
  if (is_executed_[job.slot] && !execution_->kills_at_limit(job)) return;
  const Seconds longest = is_executed_[job.slot] ? truth.request.limit : std::min(truth.run_time, truth.request.limit);
  record.run_time = machine_.cluster().duration(longest, job.slowest_class);
  running_.end_at(job, now() + record.run_time);
}

void Scheduler::end_due_jobs() {
  while (RunningJob* const job = running_.pop_ended(now())) {
    const Job& truth = workload_.jobs[job->request->id];
    if (is_executed_[job->slot]) execution_->abort(*job);
    const bool is_killed = is_executed_[job->slot] || truth.run_time > truth.request.limit;
    end(*job, is_killed ? JobState::kKilled : JobState::kCompleted, outcome_.records[truth.request.id].run_time);
  }
}

void Scheduler::finished(JobId job) {
  RunningJob& running = running_.find(job);
  end(running, JobState::kCompleted, now() - running.start);
}

/// `state` is kWaiting for a job that is requeued.
void Scheduler::end(RunningJob& job, JobState state, Seconds run_time) {
  const Job& truth = workload_.jobs[job.request->id];
  const JobId id = truth.request.id;
  outcome_.records[id].run_time = run_time;
  machine_.release(truth.request, job.cores);
  running_.remove(job);
  if (placement_ != nullptr) placement_->release(job);

  Ending ending{.run_time = std::min(truth.run_time, truth.request.limit),
                .interrupted = state == JobState::kWaiting || state == JobState::kFailed};
  if (ending.interrupted || is_executed_[job.slot]) {
    ending.run_time = run_time / machine_.cluster().duration(1, job.slowest_class);
  }
  if (truth.used_memory_per_core > 0) ending.used_memory_per_core = static_cast<Bytes>(truth.used_memory_per_core);
  policy_->on_finish(job, ending, *this);
  needs_pass_ = true;

  if (state == JobState::kWaiting) {
    outcome_.records[id].state = state;
    notify(JobEvent::kRequeued, id);
    policy_->on_arrival(concealment_.show(truth.request), *this);
    return;
  }
  retire(id, state);
  const JobEvent stopped = state == JobState::kKilled ? JobEvent::kKilled : JobEvent::kFailed;
  notify(state == JobState::kCompleted ? JobEvent::kEnded : stopped, id);
}

void Scheduler::retire(JobId job, JobState state) {
  outcome_.records[job].state = state;
  ++done_;
  arrivals_.on_done(job, now());
}

void Scheduler::node_down(NodeId node, OnFailure action) {
  if (!machine_.is_up(node)) return;
  end_due_jobs();
  for (const auto& extension : extensions_) extension->on_node_change(node, false);
  const CoreRange lost = machine_.cluster().node_cores(node);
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
    if (is_executed_[job.slot]) execution_->abort(job);
    lost_work += (now() - job.start) * job.request->cores;
    end(job, requeues ? JobState::kWaiting : JobState::kFailed, now() - job.start);
  }
  add_to_metric(outcome_, "failures.lost_work", lost_work);
  add_to_metric<std::int64_t>(outcome_, "failures.requeued", requeues ? std::ssize(victims) : 0);
  add_to_metric<std::int64_t>(outcome_, "failures.failed", requeues ? 0 : std::ssize(victims));
  machine_.take_down(node);
  policy_->on_machine_change();
  needs_pass_ = true;
}

void Scheduler::node_up(NodeId node) {
  if (machine_.is_up(node)) return;
  machine_.bring_up(node);
  for (const auto& extension : extensions_) extension->on_node_change(node, true);
  policy_->on_machine_change();
  needs_pass_ = true;
}

void Scheduler::notify(JobEvent event, JobId job, std::string_view reason) {
  for (const auto& extension : extensions_) extension->on_job_event(event, workload_.jobs[job].request, reason);
}

}  // namespace egret
