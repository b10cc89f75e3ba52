// Jobs that run in another size than they asked for, and those that change it as they run.

#include <utility>

#include "models/replay/replay.hpp"

namespace egret {

void Replay::allow_sizes(bool shares_equally) {
  flexible_.emplace(workload_, cluster_, checkpoints_->first(), shares_equally);
  if (std::ranges::count(workload_.flexibility, Flexibility::kMalleable) > 0) loans_.emplace(machine_);
}

void Replay::admit_flexible(const JobRequest& job) {
  flexible_->admit(job, [&](const JobRequest& sized) {
    return std::ranges::all_of(extensions_, [&](const auto& extension) { return extension->allows(sized); });
  });
  const Sizes* const sizes = sizes_of(job);
  if (sizes == nullptr || !sizes->shares_equally) return;
  shown_least_.set(flexible_->in_size(concealment_->show(job), sizes->least));
  mold(job.id, nullptr);
}

JobRequest Replay::in_size(const JobRequest& job, int cores) const {
  return flexible_->in_size(concealment_->as_shown(workload_.jobs[job.id].request), cores);
}

/// Notes the size in which the job is to run, and returns its request as the policy sees it then.
const JobRequest& Replay::mold(JobId job, const JobRequest* molded) {
  const JobRequest& request = workload_.jobs[job].request;
  const JobRequest& asked = shown(job);
  if (const Sizes* const sizes = sizes_of(request)) {
    const int cores = molded != nullptr ? molded->cores : asked.cores;
    if (!sizes->has(cores)) {
      throw SimulationError("{} gave job {} {} cores; its sizes go from {} to {} in steps of {}", options_.policy_name,
                            name_of(job), cores, sizes->least, sizes->most, sizes->step);
    }
    outcome_.molded.set(flexible_->in_size(request, cores));
    return molded != nullptr ? shown_molds_.emplace_back(in_size(asked, cores)) : asked;
  }
  if (molded == nullptr) {
    outcome_.molded.erase(job);
    return asked;
  }
  const auto with_mold = [&](JobRequest base) {
    base.cores = molded->cores;
    base.memory_per_core = molded->memory_per_core;
    base.allowed_classes = molded->allowed_classes;
    base.limit = molded->limit;
    return base;
  };
  outcome_.molded.set(with_mold(request));
  return shown_molds_.emplace_back(with_mold(asked));
}

void Replay::let_grow(const RunningJob& job, Growth growth) {
  const JobId id = job.request->id;
  const Sizes* const sizes = sizes_of(*job.request);
  if (sizes == nullptr || !sizes->is_malleable || outcome_.records[id].state != JobState::kRunning ||
      !(growth.weight > 0))
    throw SimulationError("{} let job {} grow, which is no running malleable job", options_.policy_name, name_of(id));
  if (is_being_saved(job)) return;
  Borrower* borrower = loans_->find(job);
  if (borrower == nullptr) borrower = &loans_->add(job, flexible_->step_of(workload_.jobs[id].request));
  borrower->weight = growth.weight;
  borrower->tolerance = growth.tolerance;
  borrower->wanted = sizes->round_down(std::clamp(growth.most, job.request->cores, sizes->most));
}

void Replay::revise_loans() {
  if (loans_->empty()) return;
  for (Borrower* borrower : loans_->borrowers()) {
    if (borrower->most == borrower->wanted || !has_begun(*borrower->job)) continue;
    if (borrower->most == 0) borrower->quotas = policy_->quotas_of(*borrower->job);
    borrower->most = borrower->wanted;
  }
  loans_->revise(decides_);
  const Seconds time = now();
  for (Borrower* borrower : loans_->borrowers()) {
    const RunningJob& job = *borrower->job;
    if (!borrower->has_changed && borrower->ready > time) {
      if (borrower->ready < kNever) settle_at(borrower->ready);
      continue;
    }
    borrower->has_changed = false;
    // Until the nodes that it has gained are awake, it works on those that it had.
    CoreSet& lent = borrower->announced;
    const Seconds ready = launcher_ != nullptr ? launcher_->lend(borrower->loan, lent) : time;
    if (launcher_ != nullptr) lent = borrower->loan;
    borrower->ready = ready > time ? ready : kNever;
    settle_at(borrower->ready);
    if (ready <= time) {
      resize(running_.find(job.request->id), borrower->loan, borrower->size);
    } else {
      const auto [kept, size] = loans_->part_within(*borrower, as_held(job).cores);
      resize(running_.find(job.request->id), kept, size);
    }
  }
  const std::vector<Calendar::Entry>& entries = machine_.calendar().entries();
  const auto next = std::ranges::upper_bound(entries, time, {}, &Calendar::Entry::from);
  if (next != entries.end()) settle_at(next->from);
}

void Replay::end_loan(const RunningJob& job) {
  Borrower* const borrower = loans_->find(job);
  if (borrower == nullptr) return;
  if (launcher_ != nullptr) launcher_->lend({}, borrower->announced);
  loans_->remove(*borrower);
}

/// The job goes on with these cores beside its own. A size that it had for no time leaves no trace.
void Replay::resize(RunningJob& job, std::span<const CoreRange> loan, int size) {
  while (job.slot >= resized_.size()) resized_.push_back(std::make_unique<Resized>());
  Resized& resized = *resized_[job.slot];
  Attempt& attempt = attempts_[job.slot];
  const JobId id = job.request->id;
  if (attempt.is_resized ? size == resized.as_run->cores && std::ranges::equal(loan, resized.loan) : loan.empty())
    return;

  JobRecord& record = outcome_.records[id];
  record.run_time = now() - record.start;
  if (const Progress progress = close_course(job, record.run_time); record.run_time > 0) {
    keep_attempt(job, {JobState::kWaiting, {}, Interruption::kResize}, progress);
  } else {
    notify(JobEvent::kResized, id);
  }
  if (!attempt.is_resized) {
    resized.own = *attempt.request;
    resized.as_run = &outcome_.molded.set(resized.own);
    attempt.request = &resized.own;
    attempt.is_resized = true;
    resized.job.request = resized.as_run;
    resized.job.asked = job.asked;
    resized.job.slot = job.slot;
    resized.job.slowest_class = job.slowest_class;
  }
  flexible_->change_size(*resized.as_run, workload_.jobs[id].request, size);
  resized.loan.assign(loan.begin(), loan.end());
  resized.held_cores = job.request->binds_nodes() ? job.held_cores() + count_cores(loan) : size;
  resized.is_made = false;
  resized.job.start = now();
  resized.job.rate = job.rate = 1;
  run_course(job, *resized.as_run);
}

const RunningJob& Replay::with_loan(const RunningJob& job) const {
  Resized& resized = *resized_[job.slot];
  if (!std::exchange(resized.is_made, true)) {
    unite(resized.loan, job.cores, cluster_, resized.job.cores);
    resized.job.grant = cluster_.grant_of(resized.job.cores);
  }
  return resized.job;
}

}  // namespace egret
