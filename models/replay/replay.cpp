// The step, and a job's way from its submission to the policy. Its attempts are in starts.cpp and endings.cpp.

#include "models/replay/replay.hpp"

#include "models/core/containers.hpp"
#include "models/replay/job_groups.hpp"

namespace egret {
namespace {

constexpr std::size_t kLeftOverJobsNamed = 10;

}  // namespace

Replay::Replay(Workload& workload, const Cluster& cluster, ReplayOptions options)
    : workload_(workload),
      cluster_(cluster),
      options_(std::move(options)),
      clock_(0),
      machine_(cluster),
      arrivals_(workload, cluster.grid()),
      running_(0) {
  reset();
}

void Replay::reset() {
  const bool was_used = policy_ != nullptr || !extensions_.empty();
  policy_.reset();
  runner_.emplace(clock_);
  extensions_.clear();
  placement_ = nullptr;
  executions_.clear();
  launcher_ = nullptr;
  checkpoints_ = nullptr;
  for (; !as_logged_.empty(); as_logged_.pop_back()) workload_.jobs[as_logged_.back().id].request = as_logged_.back();
  arrivals_.reset();
  clock_ = Clock(workload_.jobs.empty() ? 0 : workload_.jobs.front().request.submit);
  if (was_used) machine_ = Machine(cluster_);
  running_ = RunningJobs(workload_.jobs.size());
  concealment_.emplace(options_.hidden_share, options_.seed);
  shown_molds_.clear();
  flexible_.reset();
  shown_least_ = {};
  attempt_listener_ = nullptr;
  loans_.reset();
  saving_.clear();
  resubmitted_.clear();
  outcome_ = {};
  outcome_.records.reserve(workload_.jobs.size());
  prefault(outcome_.records, workload_.jobs.size());
  outcome_.records.resize(workload_.jobs.size());
  outcome_.ranges.reserve(2 * workload_.jobs.size());
  prefault(outcome_.ranges, workload_.jobs.size());
  done_ = 0;
  wake_ = settle_at_ = kNever;
  needs_pass_ = false;
  decides_ = true;
  if (!workload_.arrays.empty()) add(make_array_throttle(*this));
  if (!workload_.joint_jobs.empty()) add(make_joint_start(*this));
}

void Replay::set_placement(std::unique_ptr<Placement> placement) {
  placement_ = placement.get();
  add(std::move(placement));
}

void Replay::add_execution(std::unique_ptr<Execution> execution) {
  executions_.push_back(execution.get());
  outcome_.histories.resize(workload_.jobs.size());
  add(std::move(execution));
}

void Replay::set_launcher(std::unique_ptr<Launcher> launcher) {
  launcher_ = launcher.get();
  add(std::move(launcher));
}

void Replay::set_checkpoints(Course rules, Seconds resize_cost) {
  auto checkpoints = std::make_unique<Checkpoints>(workload_, outcome_, rules, resize_cost);
  checkpoints_ = checkpoints.get();
  add(std::move(checkpoints));
}

void Replay::allow_for_waking() {
  machine_.close_earlier(std::ranges::max_element(cluster_.classes(), {}, &NodeClass::wake_time)->wake_time);
}

void Replay::set_calendar(Calendar calendar) {
  for (const Calendar::Entry& entry : calendar.entries()) {
    if (entry.until < kNever) clock_.at(entry.until, [this] { needs_pass_ = true; });
  }
  machine_.set_calendar(std::move(calendar));
}

bool Replay::step() {
  if (done_ == workload_.jobs.size()) return false;
  const Seconds next = std::min(next_event(), clock_.next_timer());
  if (next == kNever) give_up("nothing more can happen");
  clock_.move_to(next);
  clock_.fire_due_timers();
  settle();
  return true;
}

Outcome Replay::finish() {
  for (const auto& extension : extensions_) extension->report(outcome_);
  if (flexible_ && !flexible_->notice().empty()) outcome_.notices.push_back(flexible_->notice());
  return std::move(outcome_);
}

Seconds Replay::next_event() {
  return needs_pass_ ? now() : std::min({arrivals_.next_time(), running_.next_end(), wake_, settle_at_});
}

void Replay::settle() {
  machine_.set_time(now());
  end_due_jobs();
  while (arrivals_.next_time() <= now()) {
    const JobId job = arrivals_.pop();
    submit(job, 0);
    arrivals_.on_progress(job, Dependency::After::kArrival, now());
  }
  if (needs_pass_ || wake_ <= now()) {
    needs_pass_ = false;
    wake_ = kNever;
    if (decides_) policy_->schedule(*this);
  }
  settle_at_ = kNever;
  if (loans_) revise_loans();
  for (const auto& extension : extensions_) extension->on_settled();
}

std::optional<WaitReason> Replay::why_held(JobId job) const {
  for (const auto& extension : extensions_) {
    if (auto reason = extension->why_waiting(as_run(job))) return reason;
  }
  return std::nullopt;
}

void Replay::note_machine_change() {
  policy_->on_machine_change();
  needs_pass_ = true;
}

void Replay::set_deciding(bool decides) {
  if (!std::exchange(decides_, decides) && decides) note_machine_change();  // Its plans may have fallen due meanwhile.
}

void Replay::network_changed() {
  runner_->on_network_change();
  for (const auto& extension : extensions_) extension->on_network_change();
}

void Replay::set_withheld(NodeId node, bool is_withheld) {
  if (machine_.is_withheld(node) == is_withheld) return;
  machine_.set_withheld(node, is_withheld);
  note_machine_change();
}

void Replay::give_up(std::string_view why) const {
  std::string names;
  std::size_t named = 0;
  for (JobId job = 0; job < workload_.jobs.size() && named <= kLeftOverJobsNamed; ++job) {
    if (outcome_.records[job].is_done()) continue;
    names += named == 0 ? "" : ", ";
    names += named++ < kLeftOverJobsNamed ? name_of(job) : "...";
  }
  throw SimulationError("the run cannot finish under {}: at time {} {}, and {} of {} jobs are left over: {}",
                        options_.policy_name, workload_.origin + now(), why, workload_.jobs.size() - done_,
                        workload_.jobs.size(), names);
}

void Replay::submit(JobId job, std::size_t first_extension) {
  JobRequest& request = workload_.jobs[job].request;
  for (std::size_t next = first_extension; next < extensions_.size(); ++next) {
    const JobRequest before = request;
    const bool is_admitted = extensions_[next]->admit(request);
    if (request != before) as_logged_.push_back(before);
    if (!is_admitted) return;
  }
  if (!cluster_.can_ever_run(request)) return reject(job, std::string(why_it_never_fits(request, cluster_)));
  if (flexible_) admit_flexible(request);
  outcome_.records[job].state = JobState::kWaiting;
  notify(JobEvent::kAccepted, job);
  queue(job);
  needs_pass_ = true;
}

Submission Replay::submission(const JobRequest& job) const {
  const Job& logged = workload_.jobs[job.id];
  Submission own{job.submit - workload_.time_held(logged), {}, logged.request.user};
  if (workload_.is_accounting()) {
    own.time -= arrivals_.time_put_off(job.id);
    own.array = array_of(workload_.job_names[job.id]);
  }
  if (const auto later = resubmitted_.find(job.id); later != resubmitted_.end()) own.time = later->second;
  return own;
}

const JobRequest& Replay::shown(JobId job) {
  const JobRequest* const least = shown_least_.find(job);
  return least != nullptr ? *least : concealment_->show(workload_.jobs[job].request);
}

void Replay::queue(JobId job) { policy_->on_arrival(shown(job), *this); }

void Replay::enqueue(JobId job, const Extension& holder) {
  const auto position = std::ranges::find(extensions_, &holder, &std::unique_ptr<Extension>::get);
  submit(job, position - extensions_.begin() + 1);
}

std::optional<std::string> Replay::complete(JobRequest& part) {
  for (const auto& extension : extensions_) {
    if (auto refusal = extension->complete(part)) return refusal;
  }
  return cluster_.can_ever_run(part) ? std::nullopt : std::optional<std::string>(why_it_never_fits(part, cluster_));
}

void Replay::reject(JobId job, const std::string& reason) {
  outcome_.rejected.push_back({std::string(workload_.job_names[job]), workload_.jobs[job].line, reason});
  retire(job, JobState::kRejected);
  notify(JobEvent::kRefused, job, reason);
}

void Replay::wake_at(Seconds time) {
  if (!(time > now())) {
    throw SimulationError("{} asked at {} to be woken at {}", options_.policy_name, workload_.origin + now(),
                          workload_.origin + time);
  }
  wake_ = std::min(wake_, time);
}

void Replay::retire(JobId job, JobState state) {
  outcome_.records[job].state = state;
  ++done_;
  arrivals_.on_progress(job, Dependency::After::kEnd, now());
}

}  // namespace egret
