#include "models/policies/site/under_site.hpp"

#include <deque>
#include <set>
#include <utility>

#include "models/core/error.hpp"
#include "models/policies/site/controller.hpp"

namespace egret {
namespace {

using slurm::Candidate;
using slurm::Controller;

/// By island. Nothing for one that no partition has.
std::vector<std::optional<SiteTerms>> terms_by_island(const Site& site, const Machine& machine) {
  const int classes = machine.cluster().class_count();
  const SchedulerConfig::PreemptType preemption = site.scheduler.preemption.type;
  const bool is_by_qos = preemption == SchedulerConfig::PreemptType::kByQos;
  std::vector<std::optional<SiteTerms>> all(classes);
  std::vector<const QueueRule*> firsts(classes);
  const auto terms_of = [&](int island) -> SiteTerms& {
    if (!all[island]) all[island] = {island, false, is_by_qos, site.can_hold_jobs(), is_by_qos};
    return *all[island];
  };
  if (site.queues.empty()) terms_of(0);
  for (const QueueRule& queue : site.queues) {
    ClassId id = 0;
    while (id < classes && !queue.limits.allows(id)) ++id;
    if (id == classes) continue;
    SiteTerms& terms = terms_of(machine.island_of(id));
    const QueueRule*& first = firsts[terms.island];
    if (first == nullptr) first = &queue;
    for (id = 0; id < classes; ++id) terms.has_pools |= first->limits.allows(id) != queue.limits.allows(id);
    terms.has_tiers |= first->priority_tier != queue.priority_tier;
    terms.preempts = terms.has_tiers && preemption != SchedulerConfig::PreemptType::kNone;
  }
  return all;
}

class UnderSite;

/// One island as its policy sees it.
class Island final : public Dispatcher {
 public:
  Island(UnderSite& site, SiteTerms terms) : site_(site), terms_(terms) {}

  Seconds now() const override { return world().now(); }
  const Machine& machine() const override { return world().machine(); }
  std::span<const RunningJob* const> running() const override { return running_; }
  Submission submission(const JobRequest& job) const override { return world().submission(job); }
  Seconds with_checkpoints(Seconds work) const override { return world().with_checkpoints(work); }
  Seconds work_kept(const JobRequest& job) const override { return world().work_kept(job); }
  const Sizes* sizes_of(const JobRequest& job) const override { return world().sizes_of(job); }
  JobRequest in_size(const JobRequest& job, int cores) const override { return world().in_size(job, cores); }
  const RunningJob& carry_out(const JobRequest& job, const Decision& decision) override;
  void stop(const RunningJob& job) override { acting().stop(job); }
  Seconds save(const RunningJob& job) override { return acting().save(job); }
  void let_grow(const RunningJob& job, Growth growth) override { acting().let_grow(job, growth); }
  void cancel(const RunningJob& job) override { acting().cancel(job); }
  void suspend(const RunningJob& job) override { acting().suspend(job); }
  void lose_memory(const JobRequest& job) override { acting().lose_memory(job); }
  bool can_pin() const override { return world().can_pin(); }
  void set_aside(const NodeShare& share, int sign) override { acting().set_aside(share, sign); }
  void wake_at(Seconds time) override {
    if (!(time > now())) acting().wake_at(time);  // It refuses that.
    wake = std::min(wake, time);
  }

  SiteTerms terms() const override { return terms_; }
  bool is_held(const JobRequest& job) const override;
  const void* limits_of(const JobRequest& job) const override;
  bool preempts_for(const JobRequest& job, const Demand& demand) override;

  void add(const RunningJob& job) {
    if (job.slot >= positions_.size()) positions_.resize(job.slot + 1);
    positions_[job.slot] = running_.size();
    running_.push_back(&job);
  }

  void remove(const RunningJob& job) {
    running_[positions_[running_.back()->slot] = positions_[job.slot]] = running_.back();
    running_.pop_back();
  }

  std::unique_ptr<Policy> policy;
  bool needs_pass = false;
  Seconds wake = kNever;
  int working_cores = 0;  ///< When its policy last heard of the machine.

 private:
  const Dispatcher& world() const;
  Dispatcher& acting() const;

  UnderSite& site_;
  SiteTerms terms_;
  std::vector<const RunningJob*> running_;
  std::vector<std::size_t> positions_;  ///< By slot.
};

/// Passes each event on to the policy of its island, and stands between those policies and the world.
class UnderSite final : public Policy {
 public:
  UnderSite(const PolicyContext& context, bool ranks_jobs, const IslandPolicyMaker& make)
      : machine_(*context.machine),
        priority_timer_{context.log_start, context.site->scheduler.priority.period},
        ranked_at_(ranks_jobs ? context.log_start : kNever) {
    bool needs_controller = ranks_jobs;
    for (const auto& terms : terms_by_island(*context.site, machine_)) {
      by_number_.push_back(terms ? &islands_.emplace_back(*this, *terms) : nullptr);
      if (!terms) continue;
      Island& island = islands_.back();
      island.working_cores = working_cores(island);
      island.policy = make(island.working_cores, [this](const JobRequest& job) { return factors_of(job); });
      is_asked_ = island.policy->asks_site();
      needs_controller = needs_controller || terms->has_limits || terms->preempts || (terms->has_tiers && !is_asked_);
    }
    if (needs_controller)
      controller_.emplace(*context.site, context.cluster, context.log_start, context.holds,
                          slurm::Priorities::Uses{ranks_jobs});
  }

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override {
    hear_from(dispatcher);
    Island& island = island_of(job);
    island.needs_pass = true;
    if (!controller_ || (controller_->add(job, dispatcher, dispatcher.now()) && is_asked_))
      island.policy->on_arrival(job, island);
  }

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    hear_from(dispatcher);
    Island& island = island_of(*job.request);
    island.needs_pass = true;
    island.remove(job);
    if (controller_) controller_->release(job, dispatcher.now());
    island.policy->on_finish(job, ending, island);
  }

  void on_start(const RunningJob& job) override {
    if (controller_) {
      hear_from(*world_);
      controller_->count_start(*controller_->queue.find(job.request->id), job);
    }
    island_of(*job.request).needs_pass = true;
    tell_of_start(job);
  }

  void on_delayed_start(const RunningJob& job) override {
    if (controller_) controller_->renew(job);
    Island& island = island_of(*job.request);
    island.needs_pass = true;
    island.policy->on_delayed_start(job);
  }

  /// If nodes have come or gone, only their islands hear of it.
  void on_machine_change() override {
    const auto has_changed = [&](const Island& island) { return island.working_cores != working_cores(island); };
    const bool is_of_nodes = std::ranges::any_of(islands_, has_changed);
    for (Island& island : islands_) {
      if (is_of_nodes && !has_changed(island)) continue;
      island.working_cores = working_cores(island);
      island.needs_pass = true;
      island.policy->on_machine_change();
    }
  }

  void schedule(Dispatcher& dispatcher) override {
    hear_from(dispatcher);
    acting_ = &dispatcher;
    note_openings(std::exchange(last_pass_, dispatcher.now()));
    controller_ ? control() : make_passes();
    for (const Island& island : islands_) {
      if (island.wake < kNever) dispatcher.wake_at(island.wake);
    }
  }

  const std::vector<Quota>* quotas_of(const RunningJob& job) const override {
    return controller_ ? controller_->quotas_of(job) : nullptr;
  }

  void watch(JobId job) override {
    for (const Island& island : islands_) island.policy->watch(job);
  }

  std::optional<WaitReason> why_waiting(const JobRequest& job, bool fits) const override {
    auto held = controller_ ? controller_->why_waiting(job) : std::nullopt;
    return held ? held : island_of(job).policy->why_waiting(job, fits);
  }

  void explain(const JobRequest& job, const Dispatcher& /*dispatcher*/, nlohmann::json& facts) override {
    if (!is_resuming_) island_of(job).policy->explain(job, island_of(job), facts);
  }

 private:
  friend class Island;

  Island& island_of(const JobRequest& job) const {
    return *by_number_[machine_.island_of(machine_.pools().of(job).classes.front())];
  }

  int working_cores(const Island& island) const {
    int cores = 0;
    for (ClassId id = 0; id < machine_.cluster().class_count(); ++id)
      cores += machine_.island_of(id) == island.terms().island ? machine_.working_cores(id) : 0;
    return cores;
  }

  /// Only the last of the site's periodic calculations since the previous event has any effect.
  void hear_from(const Dispatcher& world) {
    world_ = &world;
    if (const Seconds last = priority_timer_.last(world.now()); last > ranked_at_)
      controller_->queue.update_priorities(ranked_at_ = last);
  }

  /// Of a job that waits, or whose trial is being judged.
  SiteFactors factors_of(const JobRequest& job) {
    const Candidate* own = controller_->queue.find(job.id);
    for (auto lease = controller_->occupancy.leases().begin(); own == nullptr; ++lease)
      own = lease->started->as_started.job->id == job.id ? &lease->started->as_started : nullptr;
    return {static_cast<double>(own->priority), controller_->priorities.fair_share(*own)};
  }

  void tell_of_start(const RunningJob& job) {
    Island& island = island_of(*job.request);
    island.add(job);
    island.policy->on_start(job);
  }

  /// The islands in which a reservation has ended since then need a pass.
  void note_openings(Seconds since) {
    const Cluster& cluster = machine_.cluster();
    for (const Calendar::Entry& entry : machine_.calendar().around(since, world_->now())) {
      if (entry.until <= since || entry.until > world_->now()) continue;
      for (ClassId id = cluster.class_of_node(entry.first); id <= cluster.class_of_node(entry.end - 1); ++id) {
        if (Island* const island = by_number_[machine_.island_of(id)]) island->needs_pass = true;
      }
    }
  }

  void make_passes() {
    for (Island& island : islands_) {
      if (!island.needs_pass && island.wake > world_->now()) continue;
      island.wake = kNever;
      if (controller_ && !is_asked_) hand_over(island);
      island.policy->schedule(island);
      island.needs_pass = std::exchange(has_preempted_, false);
    }
  }

  /// The passes, between the evictions and resumptions that come before and after them.
  void control() {
    controller_->attend(*acting_, is_asked_ && acting_->can_pin());
    if (is_asked_ && preempted_at_ < world_->now()) preempted_for_.clear();
    preempted_at_ = world_->now();
    Seconds next_eviction = controller_->evict().next;
    resume(/*ends_loans=*/false);
    do {
      make_passes();
      next_eviction = controller_->evict().next;
    } while (std::ranges::any_of(islands_, &Island::needs_pass));
    resume(/*ends_loans=*/true);
    controller_->queue.drop_started();
    controller_->log_holds();
    if (next_eviction < kNever) acting_->wake_at(next_eviction);
  }

  void resume(bool ends_loans) {
    if (!controller_->has_suspended()) return;
    is_resuming_ = true;
    const auto [resumed, lost] = controller_->resume(ends_loans);
    is_resuming_ = false;
    for (const RunningJob* job : resumed) tell_of_start(*job);
    for (const JobRequest* job : lost) on_arrival(*job, *world_);
    for (const Island& island : islands_) {
      if (island.terms().preempts) island.policy->on_machine_change();  // Its plan knows nothing of what is set aside.
    }
  }

  /// For a policy that does not ask: gives it each job that the limits allow, and on whose nodes no job of a higher
  /// tier
  /// waits. It preempts once for each.
  void hand_over(Island& island) {
    const Pools& pools = machine_.pools();
    std::set<PoolId> waiting;
    controller_->queue.drop_started();
    for (Candidate* job : controller_->queue.in_order()) {
      if (job != controller_->queue.find(job->job->id) || &island_of(*job->job) != &island ||
          controller_->limit_against(*job))
        continue;
      const Pool& pool = pools.of(*job->job);
      const auto is_ahead = [&](PoolId other) {
        return pools[other].tier > pool.tier && pools[other].shares_nodes_with(pool);
      };
      if (!job->is_charged) {
        if (std::ranges::any_of(waiting, is_ahead)) continue;
        controller_->charge_ahead(*job);
        island.policy->on_arrival(*job->job, island);
      }
      waiting.insert(job->job->pool);
      if (!has_preempted_) preempt(*job, job->kind->demand);
    }
  }

  /// At most once in an instant for a job, unless another of its tier or above has started since. So a job that the
  /// policy then does not start cannot stop others again and again.
  bool preempt(const Candidate& job, const Demand& demand) {
    const std::pair key(machine_.pools().of(*job.job).tier, job.job->id);
    if (!job.can_preempt || preempted_for_.contains(key)) return false;
    const Cluster& cluster = machine_.cluster();
    const auto nodes_of = [&](Demand::Zone zone) {
      slurm::NodeSet nodes(cluster.node_count());
      for (const ClassId id : zone) nodes.add(cluster.first_node(id), cluster.first_node(id + 1));
      nodes &= *job.kind->nodes;
      nodes &= controller_->occupancy.working_nodes();
      controller_->occupancy.obey_calendar(job, world_->now(), nodes);
      return nodes;
    };
    controller_->look();
    const auto has_room = [&](Demand::Zone zone) {
      return controller_->occupancy.has_room(job.kind->demand, nodes_of(zone));
    };
    const auto makes_room = [&](Demand::Zone zone) { return controller_->make_room(job, nodes_of(zone)); };
    if (demand.first_of_zones(has_room) || !demand.first_of_zones(makes_room)) return false;
    preempted_for_.insert(key);
    return has_preempted_ = true;
  }

  const RunningJob& start(const JobRequest& job, const Decision& decision) {
    Candidate* const own = controller_ ? controller_->queue.find(job.id) : nullptr;
    if (own == nullptr || own->has_started) return acting_->carry_out(job, decision);
    if (const auto limit = controller_->limit_against(controller_->in_size(*own, decision.molded)))
      throw SimulationError("the policy started a job that one of the site's limits holds ({})", *limit);
    const std::pair last(machine_.pools().of(job).tier, std::numeric_limits<JobId>::max());
    if (is_asked_) preempted_for_.erase(preempted_for_.begin(), preempted_for_.upper_bound(last));
    return controller_->start(*own, decision);
  }

  const Machine& machine_;
  std::deque<Island> islands_;
  std::vector<Island*> by_number_;
  std::optional<Controller> controller_;  ///< Only if the site has limits or preempts, or a policy reads its factors.
  bool is_asked_ = true;                  ///< See Policy::asks_site().
  slurm::Timer priority_timer_;
  Seconds ranked_at_;

  const Dispatcher* world_ = nullptr;
  Dispatcher* acting_ = nullptr;  ///< The same, from the first pass on.
  Seconds last_pass_ = -kNever;
  std::set<std::pair<std::int64_t, JobId>> preempted_for_;  ///< With their tiers.
  Seconds preempted_at_ = -kNever;
  bool has_preempted_ = false;  ///< In the pass under way.
  bool is_resuming_ = false;
};

const Dispatcher& Island::world() const { return *site_.world_; }

Dispatcher& Island::acting() const { return *site_.acting_; }

const RunningJob& Island::carry_out(const JobRequest& job, const Decision& decision) {
  const RunningJob& running = site_.start(job, decision);
  add(running);
  return running;
}

bool Island::is_held(const JobRequest& job) const {
  const Candidate* const own = terms_.has_limits ? site_.controller_->queue.find(job.id) : nullptr;
  if (own == nullptr) return false;
  Controller& controller = *site_.controller_;
  return (own->job == &job ? controller.limit_against(*own) : controller.limit_against(controller.in_size(*own, &job)))
      .has_value();
}

const void* Island::limits_of(const JobRequest& job) const {
  const Candidate* const own = terms_.has_limits ? site_.controller_->queue.find(job.id) : nullptr;
  return own != nullptr && own->is_limited() ? own->quotas : nullptr;
}

bool Island::preempts_for(const JobRequest& job, const Demand& demand) {
  return terms_.preempts && site_.preempt(*site_.controller_->queue.find(job.id), demand);
}

}  // namespace

std::unique_ptr<Policy> put_under_site(const PolicyContext& context, bool ranks_jobs, const IslandPolicyMaker& make) {
  return std::make_unique<UnderSite>(context, ranks_jobs, make);
}

}  // namespace egret
