#include "models/policies/slurm/passes.hpp"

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

  bool is_over() const { return open_partitions_ == 0 || controller_.has_lent(); }

  /// The reason for which it waits on, if it does.
  std::optional<std::string_view> try_to_start(Candidate& job) {
    const Occupancy& occupancy = controller_.occupancy;
    const Demand& demand = job.kind->demand;
    if (job.has_reservation ? closed_reservations_.contains(job.shape().reservation) : is_closed_[job.partition->index])
      return controller_.limit_against(job).value_or("Priority");
    if (const auto limit = controller_.limit_against(job)) {
      if (controller_.config.main.stops_at_limits && limit->starts_with("Assoc")) block(job);
      return limit;
    }
    nodes_.intersect(job.shape().is_joint ? *job.kind->nodes : job.partition->nodes, open_nodes_);
    if (nodes_.count() < job.fewest_nodes()) return block(job);

    nodes_ &= *job.kind->nodes;
    occupancy.obey_calendar(job, controller_.now(), nodes_);
    if (occupancy.has_room(demand, nodes_)) {
      if (!controller_.has_power(job)) return wait_for_power(job);
      start_on_best(controller_, job, nodes_);
      return std::nullopt;
    }
    // Too few of its nodes are open to it, so no end would help, and it keeps no other job waiting.
    if (!occupancy.idle_supply(demand, nodes_, nodes_).is_enough())
      return job.has_reservation ? "Reservation" : "ReqNodeNotAvail";
    if (job.can_preempt) controller_.make_room(job, nodes_);
    return job.may_reserve(controller_.config.backfill, controller_.now()) ? block(job) : "Resources";
  }

 private:
  /// Every partition draws on the cap, so no later job may pass.
  std::string_view wait_for_power(const Candidate& job) {
    if (job.may_reserve(controller_.config.backfill, controller_.now())) open_partitions_ = 0;
    return "PowerNotAvail";
  }

  std::string_view block(const Candidate& job) {
    if (job.has_reservation) {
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

void start_on_best(Controller& controller, Candidate& job, const NodeSet& nodes) {
  const Demand& demand = job.kind->demand;
  const Machine& machine = controller.machine();
  std::optional<NodeSet> awake;
  if (std::ranges::any_of(demand.classes(), [&](ClassId id) { return machine.sleeping_cores(id) > 0; })) {
    awake = nodes;
    for (NodeId node = 0; node < machine.cluster().node_count(); ++node) {
      if (machine.is_asleep(node)) awake->remove(node, node + 1);
    }
  }
  Vacancy& vacancy = controller.vacancy;
  vacancy.begin(demand, awake && controller.occupancy.has_room(demand, *awake) ? *awake : nodes);
  controller.start(job, {allocation_on(demand, vacancy.choose(job.partition->prefers_least_loaded)), job.job->limit});
  controller.look();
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
