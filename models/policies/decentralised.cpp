#include "models/policies/decentralised.hpp"

#include "models/policies/backfill/baselines.hpp"

namespace egret {
namespace {

class Decentralised final : public Policy {
 public:
  Decentralised(const Cluster& cluster, Hunters& hunters, bool has_gradient)
      : cluster_(cluster), idle_(cluster), hunters_(hunters), has_gradient_(has_gradient) {}

  void on_arrival(const JobRequest& job, const Dispatcher& /*dispatcher*/) override {
    const NodeId home = hunters_.draw(cluster_.node_count());
    const Demand demand(job, cluster_);
    const ClassId chosen = demand.spans_classes() ? 0 : choose_class(job, demand, home);
    const Demand::Pool pool = demand.spans_classes() ? demand.classes() : Demand::Pool(&chosen, 1);
    const auto all_cores = [&](ClassId id) { return cluster_.classes()[id].total_cores(); };
    Allocation example;
    demand.count_out(pool, all_cores, &example.grant);
    hunters_.hunt_like(job.id, job.binds_nodes() ? idle_.place_by_node(demand, pool, job.limit).value() : example,
                       home);
  }
  void on_finish(const RunningJob& job, const Ending& /*ending*/, const Dispatcher& /*dispatcher*/) override {
    hunters_.release(job.request->id);
  }
  void schedule(Dispatcher& /*dispatcher*/) override {}

 private:
  /// The first class that holds the job and, as far as its home knows, has a light node. Else a random one, by size.
  ClassId choose_class(const JobRequest& job, const Demand& demand, NodeId home) {
    ClassId drawn = 0;
    int cores = 0;
    for (const ClassId id : demand.classes()) {
      if (has_gradient_ && hunters_.knows_light_node(home, id)) return id;
      cores += cluster_.capacity(job, id);
      if (hunters_.draw(cores) < cluster_.capacity(job, id)) drawn = id;
    }
    return drawn;
  }

  const Cluster& cluster_;
  const Machine idle_;
  Hunters& hunters_;
  bool has_gradient_;
};

}  // namespace

std::unique_ptr<Policy> make_decentralised(PolicyContext& context, gradient::Search search) {
  Hunters& hunters = context.host->start_hunters(search);
  context.host->measure_allocations();
  return std::make_unique<Decentralised>(context.cluster, hunters, search != gradient::Search::kRandomChoice);
}

std::unique_ptr<Policy> make_all_knowing(PolicyContext& context) {
  context.host->measure_allocations();
  return baseline::fcfs(context);
}

}  // namespace egret
