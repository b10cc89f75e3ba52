#include "models/policies/slurm/controller.hpp"

#include <algorithm>
#include <set>

namespace egret::slurm {
namespace {

class MainPass {
 public:
  explicit MainPass(Controller& controller)
      : controller_(controller),
        open_nodes_(controller.occupancy.working_nodes()),
        is_closed_(controller.queue.partitions().size()),
        open_partitions_(std::ranges::count_if(controller.queue.lengths(), [](int jobs) { return jobs > 0; })) {}

  bool is_over() const { return open_partitions_ == 0; }

  /// The reason for which it waits on, if it does.
  std::optional<std::string_view> try_to_start(Candidate& job) {
    const Occupancy& occupancy = controller_.occupancy;
    const Demand& demand = job.kind->demand;
    if (job.has_reservation() ? closed_reservations_.contains(job.shape().reservation)
                              : is_closed_[job.partition->index])
      return job.limit_against(job.usage).value_or("Priority");
    if (const auto limit = job.limit_against(job.usage)) return limit;
    nodes_.intersect(job.partition->nodes, open_nodes_);
    if (nodes_.count() < job.fewest_nodes()) return block(job);

    nodes_ &= *job.kind->nodes;
    occupancy.obey_calendar(job, controller_.now(), nodes_);
    if (occupancy.has_room(demand, nodes_)) {
      if (!controller_.has_power(job)) return wait_for_power(job);
      controller_.start(job, nodes_);
      return std::nullopt;
    }
    // Too few of its nodes are open to it, so no end would help, and it keeps no other job waiting.
    if (!demand.is_met_by(occupancy.idle_supply(demand, nodes_, nodes_)))
      return job.has_reservation() ? "Reservation" : "ReqNodeNotAvail";
    if (job.can_preempt) controller_.preemption.make_room(job, nodes_, occupancy, controller_.now());
    return job.may_reserve(controller_.config.backfill, controller_.now()) ? block(job) : "Resources";
  }

 private:
  /// Every partition draws on the cap, so no later job may pass.
  std::string_view wait_for_power(const Candidate& job) {
    if (job.may_reserve(controller_.config.backfill, controller_.now())) open_partitions_ = 0;
    return "PowerNotAvail";
  }

  std::string_view block(const Candidate& job) {
    if (job.has_reservation()) {
      closed_reservations_.insert(job.shape().reservation);
    } else {
      is_closed_[job.partition->index] = true;
      open_nodes_ -= job.partition->nodes;
      --open_partitions_;
    }
    return "Resources";
  }

  Controller& controller_;
  NodeSet open_nodes_;
  std::vector<bool> is_closed_;
  std::ptrdiff_t open_partitions_;
  std::set<std::string_view> closed_reservations_;
  NodeSet nodes_;
};

}  // namespace

Controller::Controller(const Site& site, const Cluster& cluster, Seconds now)
    : config(site.scheduler),
      priorities(site, cluster, now),
      preemption(site),
      queue(site, cluster, priorities, preemption),
      occupancy(cluster),
      vacancy_(occupancy) {}

void Controller::attend(Dispatcher& dispatcher) {
  dispatcher_ = &dispatcher;
  occupancy.look_at(dispatcher.machine());
}

PowerClaim Controller::power_claim(const Candidate& job) const {
  const PowerClaim claim = machine().power()->most_claim(job.kind->demand, job.job->limit);
  return machine().power()->is_hopeless(claim, now()) ? PowerClaim() : claim;
}

bool Controller::has_power(const Candidate& job) const {
  const PowerBudget* const power = machine().power();
  return power == nullptr || power->allows(power->most_claim(job.kind->demand, job.job->limit), now());
}

void Controller::start(Candidate& job, const NodeSet& nodes) {
  const Demand& demand = job.kind->demand;
  std::optional<NodeSet> awake;
  if (std::ranges::any_of(demand.classes(), [&](ClassId id) { return machine().sleeping_cores(id) > 0; })) {
    awake = nodes;
    for (NodeId node = 0; node < occupancy.cluster().node_count(); ++node) {
      if (machine().is_asleep(node)) awake->remove(node, node + 1);
    }
  }
  const NodeSet& offered = awake && occupancy.has_room(demand, *awake) ? *awake : nodes;
  vacancy_.begin(demand, offered);
  const Allocation place = allocation_on(demand, vacancy_.choose());
  starting_ = &job;
  const RunningJob& running = dispatcher_->carry_out(*job.job, {place, job.job->limit});
  starting_ = nullptr;
  for (const Quota& quota : *job.quotas) quota.charge(job.usage);
  priorities.bill(job, running, 1, now());
  occupancy.add(job, running);
  occupancy.look_at(dispatcher_->machine());
  queue.mark_started(job);
}

void Controller::release(const RunningJob& job, Seconds now) {
  const std::unique_ptr<StartedJob> ended = occupancy.remove(job);
  const Candidate& started = ended->as_started;
  for (const Quota& quota : *started.quotas) quota.release(started.usage);
  priorities.bill(started, job, -1, now);
}

bool run_main_pass(Controller& controller, bool is_full, const ReasonListener& listener) {
  const SchedulerConfig::Main& config = controller.config.main;
  MainPass pass(controller);
  std::vector<int> tried_in(controller.queue.partitions().size());
  int tried = 0;
  bool saw_all = true;
  for (Candidate* job : controller.queue.in_order()) {
    if (pass.is_over()) break;
    if (job->has_started || job->eligible > controller.now()) continue;
    if (!is_full && config.partition_depth > 0 && ++tried_in[job->partition->index] > config.partition_depth) {
      saw_all = false;
      continue;
    }
    if (!is_full && ++tried > config.depth) {
      saw_all = false;
      break;
    }
    if (const auto reason = pass.try_to_start(*job); reason && listener) listener(*job, *reason);
  }
  controller.queue.drop_started();
  return saw_all;
}

}  // namespace egret::slurm
