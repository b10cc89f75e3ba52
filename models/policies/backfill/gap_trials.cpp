#include "models/policies/backfill/gap_trials.hpp"

namespace egret {

std::optional<Allocation> GapTrials::find_gap(const Inquiry& asked, Seconds before,
                                              const Dispatcher& dispatcher) const {
  const Machine& machine = dispatcher.machine();
  const JobRequest& job = asked.job;
  const Seconds length = job.cores <= machine.usable_cores() ? trial_of(job).length : 0;
  if (length == 0 || length * job.cores > trials_.largest_stake()) return std::nullopt;
  Reservation gap = planner_.earliest({job, asked.demand, length}, dispatcher.now());
  Allocation place{std::move(gap.grant), std::move(gap.nodes)};
  const bool is_free = gap.start == dispatcher.now() && gap.end <= before && machine.allows(job, place) &&
                       machine.has_power(job, place.grant);
  return is_free ? std::optional(std::move(place)) : std::nullopt;
}

Seconds GapTrials::begin(const RunningJob& job, const Demand& demand) {
  const Trial trial = trial_of(*job.request);
  trials_.begin(job, {.oldest = job.request, .estimate = trial.estimate, .demand = &demand, .trial = trial});
  planner_.on_trial(job, trial.length);
  return cluster_.end_time(job.start, trial.length, job.slowest_class);
}

std::vector<const RunningJob*> GapTrials::take_due(Seconds now) {
  std::vector<const RunningJob*> jobs;
  for (const Trials::Tried* tried : trials_.end_those_due(now)) jobs.push_back(tried->job);
  std::ranges::sort(jobs, {}, [](const RunningJob* job) { return job->request->id; });
  return jobs;
}

bool GapTrials::go_on(const RunningJob& job, Seconds estimate, Seconds now) {
  if (!planner_.leaves_its_nodes(job, estimate)) return false;
  planner_.on_finish(job, now);
  planner_.on_start(job, estimate);
  return true;
}

void GapTrials::stop(const RunningJob& job, Dispatcher& dispatcher) {
  is_stopping_ = true;
  dispatcher.stop(job);
  is_stopping_ = false;
}

void GapTrials::ask_for_pass(Dispatcher& dispatcher) const {
  if (trials_.next_end() < kNever) dispatcher.wake_at(trials_.next_end());
}

}  // namespace egret
