#include "models/policies/backfill/trials.hpp"

#include <algorithm>

#include "models/core/containers.hpp"

namespace egret {

double Trials::largest_stake() const {
  constexpr Seconds kWeek = 7 * 86'400;
  constexpr double kShareForOne = 0.1;
  return kShareForOne *
         (rules_.most_waste * std::max(work_, kWeek * (rules_.cores > 0 ? rules_.cores : cluster_.core_count())) -
          wasted_ - at_stake_);
}

Forecast Trials::forecast(Predictor* predictor, const JobRequest& job, Seconds now, Seconds survived) const {
  Forecast forecast{Estimate::of(job, job.limit)};
  if (predictor != nullptr && predictor->chooses_trials() && job.user) {
    forecast = predictor->forecast(job, now, survived);
  } else {
    // With no user, what a classifier has learnt of like jobs tells less than a trial does.
    const bool predicts = predictor != nullptr && !predictor->chooses_trials();
    const Estimate estimate = predicts ? predictor->predict(job, now) : forecast.whole;
    if (estimate.run_time > survived) forecast.whole = estimate;
    if (survived == 0 && job.limit > rules_.plain_length)
      forecast.trial = {rules_.plain_length, Estimate::of(job, rules_.plain_length)};
  }
  if (!job.takes_trials) forecast.trial = {};
  return forecast;
}

void Trials::begin(const RunningJob& job, const Cohort& attempt) {
  if (job.slot >= running_.size()) running_.resize(job.slot + 1);
  Tried& tried = running_[job.slot];
  tried.job = &job;
  if (attempt.demand != &tried.demand) tried.demand = *attempt.demand;
  tried.cohort = {.oldest = attempt.oldest,
                  .first = attempt.first,
                  .last = attempt.first,
                  .estimate = attempt.estimate,
                  .homes = attempt.homes,
                  .demand = &tried.demand,
                  .survived = attempt.trial.length,
                  .sized = attempt.sized != nullptr ? job.request : nullptr,
                  .time_factor = attempt.time_factor};
  tried.stake = job.held_cores() * cluster_.duration(attempt.trial.length * attempt.time_factor, job.slowest_class);
  at_stake_ += tried.stake;
  time(tried);
}

/// A trial runs from when the job's cores are found.
void Trials::time(Tried& tried) {
  const RunningJob& job = *tried.job;
  tried.end = job.cores.empty()
                  ? kNever
                  : cluster_.end_time(job.start, tried.cohort.survived * tried.cohort.time_factor, job.slowest_class);
  ends_.emplace(tried.end, job.slot);
}

Trials::Tried* Trials::find(const RunningJob& job) {
  return job.slot < running_.size() && ends_.contains({running_[job.slot].end, job.slot}) ? &running_[job.slot]
                                                                                          : nullptr;
}

void Trials::on_delayed_start(const RunningJob& job) {
  Tried* const tried = find(job);
  if (tried == nullptr) return;
  ends_.erase({tried->end, job.slot});
  time(*tried);
}

std::optional<Ticket> Trials::on_finish(const RunningJob& job, Seconds now, bool was_stopped) {
  const double work = job.held_cores() * (now - job.start);
  work_ += work;
  wasted_ += was_stopped ? work : 0;
  const Tried* const tried = find(job);
  if (tried == nullptr) return std::nullopt;
  ends_.erase({tried->end, job.slot});
  at_stake_ -= tried->stake;
  return tried->cohort.first;
}

std::vector<Trials::Tried*>& Trials::end_those_due(Seconds now) {
  due_.clear();
  for (; next_end() <= now; ends_.erase(ends_.begin())) {
    const Cohort& cohort = due_.emplace_back(&running_[ends_.begin()->second])->cohort;
    at_stake_ -= due_.back()->stake;
    if (cohort.oldest->id >= survived_.size()) survived_.resize(cohort.oldest->id + 1);
    survived_[cohort.oldest->id] = cohort.survived;
  }
  return due_;
}

TrialReview::TrialReview(std::vector<Trials::Tried*>& over, const Ranking& ranking, GoOn go_on)
    : over_(over), ranking_(ranking), go_on_(std::move(go_on)) {
  for (Trials::Tried* tried : over_) tried->rank = ranking_.rank(kQueueOrder, tried->cohort);
  std::ranges::sort(over_, [](const auto* one, const auto* other) { return other->rank < one->rank; });
}

void TrialReview::keep_unless(const std::function<bool(const Trials::Tried&)>& is_behind) {
  keep_if([&](const Trials::Tried& tried) {
    return !is_behind(tried) && ranking_.in_attempt(kQueueOrder, tried.cohort,
                                                    [&](const Cohort& attempt) { return keep(*tried.job, attempt); });
  });
}

/// Each leaves `over_` before the next is judged.
template <class Test>
void TrialReview::keep_if(Test is_kept) {
  for (auto next = over_.begin(); next != over_.end();) next = is_kept(**next) ? over_.erase(next) : next + 1;
}

void TrialReview::keep_those_that_backfill(const Pass& pass) {
  keep_if([&](Trials::Tried& tried) {
    if (is_displaced(tried.cohort, pass)) return false;
    return ranking_.in_either_attempt(tried.cohort, [&](const Cohort& attempt) {
      const auto admits = [&](const Allocation& place, bool is_safe) {
        return pass.rule.admits(attempt, place, is_safe);
      };
      return pass.planner.stays_beside_head(*tried.job, planned_time(attempt, pass.rule.is_strict()), admits) &&
             keep(*tried.job, attempt);
    });
  });
}

/// Always true, as an action that took the attempt.
bool TrialReview::keep(const RunningJob& job, const Cohort& attempt) {
  go_on_(job, attempt);

  return true;
}

/// Whether the free cores and those under review leave the job no room, once the jobs before it that surely end in the
/// head's time have theirs.
bool TrialReview::is_displaced(Cohort& cohort, const Pass& pass) const {
  const RankedJob own = ranking_.rank(kBackfillOrder, cohort);
  const bool is_strict = pass.rule.is_strict();
  const Pools& pools = pass.machine.pools();
  const Pool& pool = pools.of(*cohort.oldest);
  const auto is_rival = [&](const Cohort& other) { return pools.of(*other.oldest).first_alike == pool.first_alike; };
  const Seconds shadow = pass.planner.shadow_time(cohort.demand->class_set() | (pool.first_alike == 0 ? kAnyClass : 0));
  int cores = pass.machine.free_cores(pool);
  for (const Trials::Tried* tried : over_) cores += is_rival(tried->cohort) ? tried->job->request->cores : 0;
  pass.queue.for_each_group(cores, [&](const WaitingQueue::Group& group) {
    group.cohorts.for_each(0, kNever, [&](Cohort& other) {
      const int width = other.demand->cores();
      const Seconds time = ranking_.may_be_tried(other) ? other.trial.length : planned_time(other, is_strict);
      if (width > cores || pass.now + time > shadow || !is_rival(other) || ranking_.rank(kBackfillOrder, other) < own)
        return;
      cores -= width * std::min(other.size, cores / width);
    });
  });
  return cores < cohort.request().cores;
}

std::optional<Allocation> GapTrials::find_gap(const Inquiry& asked, Seconds before,
                                              const Dispatcher& dispatcher) const {
  const Machine& machine = dispatcher.machine();
  const JobRequest& job = asked.job;
  const Seconds length = job.cores <= machine.usable_cores(dispatcher.terms().island) ? trial_of(job).length : 0;
  if (length == 0 || length * job.cores > trials_.largest_stake() || dispatcher.is_held(job)) return std::nullopt;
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
  auto jobs = map_to_vector(trials_.end_those_due(now), &Trials::Tried::job);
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
