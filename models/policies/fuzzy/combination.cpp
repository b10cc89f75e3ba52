#include <algorithm>
#include <cmath>

#include "models/planner/planner.hpp"
#include "models/policies/fuzzy/constants.hpp"
#include "models/policies/fuzzy/fuzzy_policies.hpp"
#include "models/policies/fuzzy/machine_pace.hpp"

namespace egret {
namespace {

constexpr double kEvenUrgency = 0.002;   // Every job's, when the strategy is not slowdown.
constexpr double kThriftyShare = 0.5;    // Of its patience, for which a job waits for its cheapest class.
constexpr double kOverdueScore = 1e100;  // Above any other.

/// What the strategy minimizes, for one unit of work on this class.
double class_cost(const NodeClass& nodes, const std::string& strategy) {
  if (strategy == "cost") return nodes.price / (nodes.cores * nodes.speed);
  if (strategy == "energy" || strategy == "carbon")
    return (nodes.busy_watts - nodes.idle_watts) / (nodes.cores * nodes.speed);
  return 0;
}

/// The paper's combination step: turns estimates into a queue order, backfilling decisions and a choice of node class,
/// by `policy.strategy`. docs/neuro-fuzzy.md has the equations.
class Combination final : public QueuePriority, public BackfillRule {
 public:
  Combination(const Cluster& cluster, const Settings& settings, const CombinationConstants& constants)
      : cluster_(cluster),
        share_of_one_core_(1.0 / cluster.core_count()),
        minimizes_slowdown_(settings.get(kStrategy) == "slowdown" || settings.get(kStrategy) == "carbon"),
        constants_(constants),
        class_order_(cluster.by_preference()),
        pace_(cluster.core_count()),
        planner_(cluster) {
    for (const NodeClass& nodes : cluster.classes()) class_costs_.push_back(class_cost(nodes, settings.get(kStrategy)));
    std::ranges::stable_sort(class_order_, {}, [&](ClassId id) { return class_costs_[id]; });
  }

  const std::vector<ClassId>& class_order() const { return class_order_; }

  OrderBasis basis() const override { return OrderBasis::kRequestAndAge; }
  bool is_strict() const override { return false; }

  double weigh(const JobRequest& job, const Estimate& estimate) const override {
    const double size = constants_.typical_time_exponent * std::log(std::max(estimate.run_time, kSlowdownBound)) +
                        constants_.mean_time_exponent * std::log(std::max(estimate.mean_run_time, kSlowdownBound)) +
                        constants_.width_exponent * std::log(job.cores);
    return cost_of_waiting(job, estimate) * std::exp(-size);
  }

  double weigh_trial(const JobRequest& job, const Trial& trial) const override {
    return weigh(job, trial.estimate) / (1 + constants_.trial_width_charge * share_of(job));
  }

  void begin_pass(const WaitingQueue& queue, const Dispatcher& dispatcher) override {
    now_ = dispatcher.now();
    time_scale_ = pace_.time_scale();
    patience_ = constants_.patience * (time_scale_ + pace_.longest_backlog(now_));
    if (class_costs_[class_order_.front()] < class_costs_[class_order_.back()]) {
      queue.for_each([&](Cohort& cohort) { cohort.homes = affordable_homes(cohort, dispatcher.machine()); });
    }
  }

  double score(const Cohort& cohort, const JobRequest& job) const override {
    const Seconds wait = now_ - job.submit;
    const Seconds patience = patience_of(job);
    if (wait >= patience) return kOverdueScore * (1 + wait - patience);
    return cohort.weight * (wait + constants_.head_start * time_scale_) * patience / (patience - wait);
  }

  void set_head(const Cohort& head, const WaitingQueue& queue, const Dispatcher& dispatcher) override {
    planner_.begin_pass(dispatcher);
    planner_.protect({*head.oldest, head.demand->within_homes(head.homes), head.estimate.run_time});
    head_cost_ = cost_of_waiting(*head.oldest, head.estimate) + constants_.least_head_urgency;
    risk_deadline_ = head.oldest->submit + constants_.risk_window * patience_;
    blocked_cost_ = 0;
    queue.for_each([&, free = dispatcher.machine().usable_cores()](const Cohort& cohort) {
      const JobRequest& job = *cohort.oldest;
      if (job.cores <= free || cohort.first == head.first || now_ - job.submit >= patience_) return;
      // Like jobs follow each other onto the same cores, so a burst counts for less than its size.
      blocked_cost_ += cost_of_waiting(job, cohort.estimate) * std::sqrt(cohort.size);
    });
  }

  bool admits(const Cohort& cohort, const Allocation& allocation, bool is_safe) override {
    const JobRequest& job = *cohort.oldest;
    const ClassId node_class = cluster_.slowest_class(allocation.grant);
    const Seconds limit = cluster_.duration(cohort.limit(), node_class);
    if (!is_safe && now_ + limit > risk_deadline_) return false;

    const Seconds mean = cluster_.duration(cohort.estimate.mean_run_time, node_class);
    const Seconds gap = planner_.shadow_time() - now_;
    const double gain = (cost_of_waiting(job, cohort.estimate) + constants_.idle_core_urgency * share_of(job)) *
                        (gap + constants_.least_gap * time_scale_);
    const bool is_overdue = now_ - job.submit >= patience_of(job);
    if (is_overdue && cohort.is_on_trial) return false;
    if (!is_overdue && gain < constants_.congestion_charge * blocked_cost_ * mean * share_of(job)) return false;
    if (limit <= gap) return true;
    const Seconds head_delay = mean * mean / (mean + constants_.gap_discount * gap) * (1 - gap / limit);
    return gain >= head_cost_ * head_delay || planner_.spares_head(job, allocation);
  }

  void on_start(const RunningJob& job, const Estimate& estimate) override {
    planner_.on_start(job, constants_.estimate_margin * estimate.mean_run_time);
    pace_.on_start(job, estimate.mean_run_time);
  }

  void on_trial(const RunningJob& job, const Trial& trial) override {
    planner_.on_trial(job, trial.length);
    pace_.on_start(job, trial.length);
  }

  void on_delayed_start(const RunningJob& job) override { planner_.on_delayed_start(job); }

  void on_finish(const RunningJob& job, const Ending& ending) override {
    planner_.on_finish(job, now_);
    pace_.on_finish(job, ending.run_time);
  }

 private:
  double share_of(const JobRequest& job) const { return job.cores * share_of_one_core_; }
  Seconds patience_of(const JobRequest& job) const {
    return patience_ * (1 - constants_.wide_job_impatience * share_of(job));
  }

  double cost_of_waiting(const JobRequest& job, const Estimate& estimate) const {
    return job.priority * (minimizes_slowdown_ ? estimate.urgency : kEvenUrgency);
  }

  /// The cheapest classes that can hold the job, until it has waited too long for them.
  ClassSet affordable_homes(const Cohort& cohort, const Machine& machine) const {
    const ClassSet homes = cohort.demand->homes();
    if (homes == 0 || now_ - cohort.oldest->submit >= kThriftyShare * patience_) return homes;
    ClassSet cheapest = 0;
    double least_cost = kNever;
    for (const ClassId id : cohort.demand->classes()) {
      if (class_costs_[id] > least_cost) continue;
      if (machine.working_cores(id) < cluster_.classes()[id].total_cores()) return homes;  // It may never fit there.
      least_cost = class_costs_[id];
      cheapest |= class_bit(id);
    }
    return cheapest;
  }

  const Cluster& cluster_;
  double share_of_one_core_;
  bool minimizes_slowdown_;
  CombinationConstants constants_;
  std::vector<double> class_costs_;
  std::vector<ClassId> class_order_;
  MachinePace pace_;
  Planner planner_;  ///< By the estimates, unlike the reservation's.

  // Of the current pass.
  Seconds now_ = 0;
  Seconds time_scale_ = 0;
  Seconds patience_ = 0;
  double head_cost_ = 0;
  double blocked_cost_ = 0;    ///< Of the other jobs that are too wide to start.
  Seconds risk_deadline_ = 0;  ///< A job that could break the head's reservation must surely end by then.
};

std::unique_ptr<Policy> combination_policy(PolicyContext& context, std::unique_ptr<Predictor> predictor,
                                           const CombinationConstants& constants) {
  auto combination = std::make_shared<Combination>(context.cluster, context.settings, constants);
  return configure_backfilling(context, {.predictor = std::move(predictor),
                                         .class_order = combination->class_order(),
                                         .priority = combination,
                                         .rule = combination});
}

/// A policy's own predictor is not made where `policy.predictor` replaces it, so that its settings are not read.
/// This takes its place, and tells choose_predictor() that estimates are to be revised.
std::unique_ptr<Predictor> stand_in() { return make_last_two_predictor(/*revises=*/true); }

}  // namespace

std::unique_ptr<Policy> make_fuzzy_policy(PolicyContext& context) {
  auto predictor = context.settings.find(kPredictor) ? stand_in() : make_fuzzy_predictor(context);
  return combination_policy(context, std::move(predictor), combination_constants(context.settings, nullptr, false));
}

std::unique_ptr<Policy> make_neuro_fuzzy_policy(PolicyContext& context, ExampleSink sink) {
  if (context.settings.find(kPredictor)) return make_fuzzy_policy(context);  // They differ only in their predictors.
  neurofuzzy::Model model = starting_model(context.settings);
  const bool has_classes = !RunTimeClasses(model.classifier.architecture()).empty();
  const CombinationConstants constants = combination_constants(context.settings, &model, has_classes);
  auto predictor = make_classifier_predictor(
      context, std::move(model), std::move(sink),
      {constants.trial_overhead, constants.trial_optimism, constants.longest_trial, constants.least_trial_chance});
  return combination_policy(context, std::move(predictor), constants);
}

}  // namespace egret
