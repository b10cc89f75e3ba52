#include <algorithm>
#include <utility>

#include "models/policies/built_in.hpp"
#include "models/policies/fuzzy/fuzzy_policies.hpp"

namespace egret {
namespace {

constexpr Seconds kTierLead = 1e10;  // Longer than any log.

const Parameter<std::string> kGradientRank(
    {.name = "gradient.rank",
     .help = "Which hunt a node serves first: the oldest, or the smallest by neuro-fuzzy's estimate, allowing for age.",
     .fallback = "age",
     .choices = {"age", "estimate"},
     .used_by = "by a policy with no central queue that sends messages"});

const Parameter<double> kRankDelay({.name = "gradient.rank_delay",
                                    .help = "A hunt is overtaken only by jobs that arrive within this of it.",
                                    .unit = "s",
                                    .fallback = 4 * 86400,
                                    .used_by = "with gradient.rank=estimate"});

class Decentralised final : public Policy {
 public:
  /// Without a predictor, a hunt's rank is its arrival.
  Decentralised(const Cluster& cluster, Hunters& hunters, bool has_gradient, std::unique_ptr<Predictor> predictor,
                Seconds longest_delay)
      : cluster_(cluster),
        idle_(cluster),
        hunters_(hunters),
        has_gradient_(has_gradient),
        predictor_(std::move(predictor)),
        longest_delay_(longest_delay) {}

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override {
    const NodeId home = hunters_.draw(cluster_.node_count());
    const bool has_floating = note_floating_reservations(dispatcher.machine().calendar());
    Demand demand(job, cluster_);
    if (has_floating) demand = where_open(demand, job);
    const ClassId chosen = demand.spans_classes() ? 0 : choose_class(job, demand, home);
    const Demand::Zone zone = demand.spans_classes() ? choose_fabric(demand) : Demand::Zone(&chosen, 1);
    const auto all_cores = [&](ClassId id) { return cluster_.classes()[id].total_cores(); };
    Allocation example;
    demand.count_out(zone, all_cores, &example.grant);
    hunters_.hunt_like(
        job,
        job.binds_nodes() || demand.is_intricate() || has_floating
            ? idle_.place_by_node(demand, zone, job.limit).value()
            : example,
        home,
        rank_of(job, dispatcher.now()) - kTierLead * static_cast<double>(dispatcher.machine().pools().of(job).tier));
  }

  void on_start(const RunningJob& job) override {
    if (predictor_) predictor_->on_start(job);
  }
  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    if (predictor_) predictor_->on_finish(job, ending, dispatcher.now());
    hunters_.release(job.request->id);
  }
  void schedule(Dispatcher& /*dispatcher*/) override {}

  std::optional<WaitReason> why_waiting(const JobRequest& /*job*/, bool fits) const override {
    return fits ? std::optional(WaitReason{"it fitted, but its hunt had not won its nodes"}) : std::nullopt;
  }

 private:
  /// The arrival, put off by Smith's ratio: the core-seconds that the job takes, over what its waiting adds to the
  /// slowdown. No rank is below the arrival, so only the jobs of a bounded time can overtake a hunt.
  double rank_of(const JobRequest& job, Seconds now) const {
    if (!predictor_) return now;
    const Estimate estimate = predictor_->predict(job, now);
    return now + std::min(longest_delay_, job.cores * estimate.mean_run_time / estimate.urgency);
  }

  /// They never end, so no hunt may count on their nodes. False if there is none.
  bool note_floating_reservations(const Calendar& calendar) {
    if (!std::exchange(knows_calendar_, true)) {
      std::vector<Calendar::Entry> lasting;
      std::ranges::copy_if(calendar.entries(), std::back_inserter(lasting),
                           [](const Calendar::Entry& entry) { return entry.until == kNever; });
      idle_.set_calendar(Calendar(std::move(lasting)));
    }
    return !idle_.calendar().empty();
  }

  Demand where_open(const Demand& demand, const JobRequest& job) const {
    std::set<ClassId> open;
    demand.first_of_zones([&](Demand::Zone zone) {
      if (idle_.place_by_node(demand, zone, job.limit)) open.insert(zone.begin(), zone.end());
      return false;
    });
    return demand.within([&](ClassId id) { return open.contains(id); });
  }

  Demand::Zone choose_fabric(const Demand& demand) {
    Demand::Zone drawn;
    int zones = 0;
    demand.first_of_zones([&](Demand::Zone zone) {
      ++zones;
      if (zones == 1 || hunters_.draw(zones) == 0) drawn = zone;
      return false;
    });
    return drawn;
  }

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
  Machine idle_;
  bool knows_calendar_ = false;
  Hunters& hunters_;
  bool has_gradient_;
  std::unique_ptr<Predictor> predictor_;
  Seconds longest_delay_;
};

}  // namespace

std::unique_ptr<Policy> make_decentralised(PolicyContext& context, gradient::Search search) {
  Hunters& hunters = context.host->start_hunters(search);
  context.host->measure_allocations();
  std::unique_ptr<Predictor> predictor;
  Seconds longest_delay = 0;
  if (context.settings.get(kGradientRank) == "estimate") {
    predictor =
        replaces_predictor(context.settings) ? choose_predictor(context, nullptr) : make_neuro_fuzzy_predictor(context);
    if (!predictor) predictor = make_request_predictor();
    longest_delay = context.settings.get(kRankDelay);
  }
  return std::make_unique<Decentralised>(context.cluster, hunters, gradient::Config{.search = search}.has_gradient(),
                                         std::move(predictor), longest_delay);
}

std::unique_ptr<Policy> make_all_knowing(PolicyContext& context) {
  context.host->measure_allocations();
  return make_backfilling(context.cluster, {.depth = 0});
}

}  // namespace egret
