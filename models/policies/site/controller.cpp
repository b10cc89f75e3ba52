#include "models/policies/site/controller.hpp"

#include <fmt/format.h>

#include <utility>

namespace egret::slurm {

Controller::Controller(const Site& site, const Cluster& cluster, Seconds now, HoldLog* holds, Priorities::Uses uses)
    : config(site.scheduler),
      priorities(site, cluster, now, uses),
      preemption(site),
      queue(site, cluster, priorities, preemption),
      occupancy(cluster, site.switches),
      limits_(holds, site.first_limit_counts) {}

bool Controller::add(const JobRequest& job, const Dispatcher& dispatcher, Seconds eligible, double site_factor) {
  if (suspending_ != nullptr) return false;
  queue.drop_started();
  queue.add(job, dispatcher.submission(job), eligible, dispatcher.now(), site_factor);
  limits_.on_wait(*queue.find(job.id));
  return true;
}

void Controller::release(const RunningJob& job, Seconds now) {
  std::unique_ptr<StartedJob> ended = occupancy.remove(job);
  priorities.bill(ended->as_started, job, -1, now);
  if (suspending_ != nullptr) {
    suspending_->job = std::move(ended);  // It still counts in its limits.
  } else {
    RunningLimits::charge(ended->as_started, ended->counted_nodes, -1);
  }
}

void Controller::renew(const RunningJob& job) {
  std::unique_ptr<StartedJob> started = occupancy.remove_changed(job);
  if (!started) return;
  RunningLimits::charge(started->as_started, started->counted_nodes, -1);
  RunningLimits::charge(*started, occupancy.cluster());
  occupancy.add(std::move(started));
}

void Controller::attend(Dispatcher& dispatcher, bool can_pin) {
  dispatcher_ = &dispatcher;
  can_pin_ = can_pin;
}

std::optional<std::string_view> Controller::limit_against(const Candidate& job) const {
  const auto obstacle = job.quotas->empty() ? std::nullopt : RunningLimits::against(job, machine(), can_pin_);
  return obstacle ? std::optional(obstacle->name) : std::nullopt;
}

PowerClaim Controller::power_claim(const Candidate& job) const {
  const PowerClaim claim = machine().power()->most_claim(job.kind->demand, job.job->limit);
  return machine().power()->is_hopeless(claim, now()) ? PowerClaim() : claim;
}

bool Controller::has_power(const Candidate& job) const {
  const PowerBudget* const power = machine().power();
  return power == nullptr || power->allows(power->most_claim(job.kind->demand, job.job->limit), now());
}

const RunningJob& Controller::start(Candidate& job, Decision decision) {
  const bool may_move = can_pin_ && !job.quotas->empty();
  if (auto place = may_move ? RunningLimits::confine(in_size(job, decision.molded), decision.allocation, machine())
                            : std::nullopt) {
    decision.allocation = *std::move(place);
    decision.is_pinned = true;
  }
  starting_ = &job;
  const RunningJob& running = dispatcher_->carry_out(*job.job, decision);
  starting_ = nullptr;
  count_start(job, running);
  suspensions_.take_back(job.job, *dispatcher_);
  return running;
}

Candidate Controller::in_size(const Candidate& job, const JobRequest* sized) {
  return sized == nullptr || sized == job.job ? job : queue.in_size(job, *sized);
}

const std::vector<Quota>* Controller::quotas_of(const RunningJob& job) const {
  const auto lease = std::ranges::find(occupancy.leases(), &job, [](const Lease& one) { return one.started->running; });
  const Candidate& started = lease->started->as_started;
  return started.is_limited() ? started.quotas : nullptr;
}

void Controller::count_start(Candidate& job, const RunningJob& running) {
  if (std::exchange(job.is_charged, false)) RunningLimits::charge(job, {}, -1);
  auto started = std::make_unique<StartedJob>(StartedJob{in_size(job, running.request), &running});
  RunningLimits::charge(*started, occupancy.cluster());
  priorities.bill(started->as_started, running, 1, now());
  occupancy.add(std::move(started));
  limits_.on_leave(*queue.find(job.job->id));
  queue.mark_started(job);
  if (on_start) on_start(running);
}

void Controller::charge_ahead(Candidate& job) {
  job.is_charged = true;
  RunningLimits::charge(job, {}, 1);
  limits_.on_leave(job);
}

bool Controller::has_power_without(const Candidate& job, std::span<StartedJob* const> victims) const {
  if (machine().power() == nullptr) return true;
  PowerClaim claim = power_claim(job);
  for (const StartedJob* victim : victims) claim.draw -= victim->running->draw;
  return machine().power()->has_room(claim, now());
}

bool Controller::make_room(const Candidate& job, const NodeSet& nodes) {
  const auto is_outranked = [&](const Candidate& other) { return preemption.outranks(job, other); };
  const bool has_borrowed = suspensions_.lend(*job.job, is_outranked, *dispatcher_);
  look();
  const bool has_room = occupancy.has_room(job.kind->demand, nodes);
  std::vector<StartedJob*> victims;
  if (!has_room) victims = preemption.victims(job, nodes, occupancy, now());
  const bool helps = (has_room ? has_borrowed : !victims.empty()) && has_power_without(job, victims);
  if (!helps) victims.clear();

  Seconds last = now();
  for (StartedJob* victim : victims) {
    victim->leaves_at = std::min(victim->leaves_at, now() + preemption.grace_time(victim->as_started));
    victim->leaves_for = job.job;
    has_given_notice_ = true;
    last = std::max(last, victim->leaves_at);
  }
  const bool is_at_once = helps && last == now();
  for (StartedJob* victim : victims) {
    if (preemption.mode_of(victim->as_started) != Preemption::Mode::kSuspend) continue;
    victim->leaves_at = last;  // Sooner would be for nothing.
    has_lent_ = has_lent_ || is_at_once;
  }
  has_lent_ = has_lent_ || (has_borrowed && is_at_once);
  if (has_borrowed && !is_at_once) {
    suspensions_.take_back(job.job, *dispatcher_);
    look();
  }
  return is_at_once;
}

Controller::Evictions Controller::evict() {
  Evictions done{.has_lent = std::exchange(has_lent_, false)};
  if (!has_given_notice_) return done;
  std::vector<const StartedJob*> leaving;
  for (const Lease& lease : occupancy.leases()) {
    if (const StartedJob* const started = lease.started.get(); started->leaves_at <= now()) {
      leaving.push_back(started);
    } else {
      done.next = std::min(done.next, started->leaves_at);
    }
  }
  has_given_notice_ = done.next < kNever;
  for (const StartedJob* started : leaving) {
    const Preemption::Mode mode = preemption.mode_of(started->as_started);
    (mode == Preemption::Mode::kSuspend ? done.has_lent : done.has_ended_any) = true;
    if (mode == Preemption::Mode::kSuspend) suspend(*started);
    if (mode == Preemption::Mode::kRequeue) dispatcher_->stop(*started->running);
    if (mode == Preemption::Mode::kCancel) dispatcher_->cancel(*started->running);
  }
  return done;
}

void Controller::suspend(const StartedJob& victim) {
  const RunningJob& running = *victim.running;
  if (!can_pin_) return dispatcher_->suspend(running);
  Suspensions::Suspended job{nullptr, running.request, {running.grant, shares_of(running, occupancy.cluster())}};
  suspending_ = &job;
  dispatcher_->suspend(running);
  suspending_ = nullptr;
  suspensions_.add(std::move(job), *dispatcher_);
}

Controller::Returns Controller::resume(bool ends_loans) {
  Returns returns;
  if (ends_loans) suspensions_.take_back(nullptr, *dispatcher_);
  suspensions_.resume(*dispatcher_, [&](Suspensions::Suspended suspended, bool can_go_on) {
    StartedJob& started = *suspended.job;
    const JobRequest& job = *started.as_started.job;
    if (!can_go_on) {
      RunningLimits::charge(started.as_started, started.counted_nodes, -1);
      dispatcher_->lose_memory(job);
      return returns.lost.push_back(&job);
    }
    const JobRequest* const molded = suspended.as_run != &job ? suspended.as_run : nullptr;
    started.running = &dispatcher_->carry_out(job, {std::move(suspended.place), suspended.as_run->limit, molded, true});
    started.leaves_at = kNever;
    priorities.bill(started.as_started, *started.running, 1, now());
    returns.resumed.push_back(started.running);
    if (on_start) on_start(*started.running);
    occupancy.add(std::move(suspended.job));
  });
  return returns;
}

std::optional<WaitReason> Controller::why_waiting(const JobRequest& job) const {
  if (suspensions_.has(job.id)) return WaitReason{"the site had suspended it for another job"};
  const Candidate* const own = queue.find(job.id);
  const auto limit = own != nullptr && dispatcher_ != nullptr ? limit_against(*own) : std::nullopt;
  return limit ? std::optional(WaitReason{fmt::format("one of the site's limits held it ({})", *limit)}) : std::nullopt;
}

}  // namespace egret::slurm
