#include <algorithm>
#include <cmath>

#include "models/planner/planner.hpp"
#include "models/policies/fuzzy/constants.hpp"
#include "models/policies/fuzzy/fuzzy_policies.hpp"
#include "models/policies/fuzzy/machine_pace.hpp"
#include "models/policies/fuzzy/strategy.hpp"

namespace egret {
namespace {

constexpr double kThriftyShare = 0.5;    // Of its patience, for which a job waits for its cheapest class.
constexpr double kOverdueScore = 1e100;  // Above any other.

/// The paper's combination step: turns estimates into a queue order, backfilling decisions and a choice of node class,
/// by `policy.strategy`. README.md has the equations.
class Combination final : public QueuePriority, public BackfillRule {
 public:
  Combination(const PolicyContext& context, const CombinationConstants& constants)
      : cluster_(context.cluster),
        whole_machine_(cluster_),
        pools_(context.machine != nullptr ? context.machine->pools() : whole_machine_),
        strategy_(context),
        constants_(constants),
        paces_(pools_),
        planner_(cluster_) {}

  const std::vector<ClassId>& class_order() const { return strategy_.class_order; }

  OrderBasis basis() const override { return OrderBasis::kRequestAndAge; }
  bool is_strict() const override { return false; }

  double weigh(const JobRequest& job, const Estimate& estimate) const override {
    const double size = constants_.typical_time_exponent * std::log(std::max(estimate.run_time, kSlowdownBound)) +
                        constants_.mean_time_exponent * std::log(std::max(estimate.mean_run_time, kSlowdownBound)) +
                        constants_.width_exponent * std::log(paces_.width_of(job));
    return cost_of_waiting(job, estimate) * std::exp(-size);
  }

  double weigh_trial(const JobRequest& job, const Trial& trial) const override {
    return weigh(job, trial.estimate) / (1 + constants_.trial_width_charge * share_of(job));
  }

  void begin_pass(const WaitingQueue& queue, const Dispatcher& dispatcher) override {
    now_ = dispatcher.now();
    paces_.update(now_);
    if (strategy_.class_costs[strategy_.class_order.front()] < strategy_.class_costs[strategy_.class_order.back()]) {
      queue.for_each([&](Cohort& cohort) { cohort.homes = affordable_homes(cohort, dispatcher.machine()); });
    }
  }

  double score(const Cohort& cohort, const JobRequest& job) const override {
    return score_of(job, now_ - job.submit, cohort.weight, is_pressing(cohort));
  }

  bool has_bound() const override { return true; }
  double bound(const CohortRange& range) const override {
    const bool presses = range.pressing_weight >= 0;
    return score_of(*range.any, now_ - range.submit.least, presses ? range.pressing_weight : range.weight, presses);
  }

  /// It will be gone at once, or it is the first of a burst, and running it tells of the others.
  bool is_pressing(const Cohort& cohort) const override {
    const bool is_probe =
        cohort.size > 1 && !cohort.has_started_any && cohort.estimate.urgency * cohort.size >= constants_.probe_urgency;
    return strategy_.minimizes_slowdown && cohort.oldest->priority >= 1 && !cohort.is_on_trial &&
           (is_probe || cohort.estimate.run_time <= constants_.brief_time);
  }

  void set_head(const Cohort& head, const WaitingQueue& queue, const Dispatcher& dispatcher) override {
    planner_.begin_pass(dispatcher);
    planner_.protect({head.request(), head.demand->within_homes(head.homes), head.estimate.run_time});
    heads_.clear();
    weigh_head(head, queue, dispatcher.machine());
  }

  /// One that competes with an earlier head has a reservation that no job may risk.
  void add_head(const Cohort& head, const WaitingQueue& queue, const Dispatcher& dispatcher) override {
    const Demand demand = head.demand->within_homes(head.homes);
    if (planner_.competes(demand)) return;
    planner_.protect_too({head.request(), demand, head.estimate.run_time});
    weigh_head(head, queue, dispatcher.machine());
  }

  bool admits(const Cohort& cohort, const Allocation& allocation, bool is_safe) override {
    const JobRequest& job = cohort.request();
    const ClassId node_class = cluster_.slowest_class(allocation.grant);
    const auto is_in_its_pool = [&](const Head& one) {
      return std::ranges::any_of(allocation.grant,
                                 [&](const ClassShare& share) { return one.pool->has(share.node_class); });
    };
    const auto head = std::ranges::find_if(heads_, is_in_its_pool);
    if (head == heads_.end()) return is_safe;
    const Seconds limit = cluster_.duration(cohort.limit(), node_class);
    if (!is_safe && now_ + limit > head->risk_deadline) return false;

    const Seconds mean = cluster_.duration(cohort.estimate.mean_run_time * cohort.time_factor, node_class);
    const Seconds gap = head->expected_start - now_;
    const double gain = (cost_of_waiting(job, cohort.estimate) + constants_.idle_core_urgency * share_of(job)) *
                        (gap + constants_.least_gap * paces_.of(job).time_scale);
    const bool is_overdue = now_ - job.submit >= patience_of(job);
    if (is_overdue && cohort.is_on_trial) return false;
    if (!is_overdue && gain < constants_.congestion_charge * head->blocked_cost * mean * share_of(job)) return false;
    if (limit <= gap) return true;
    const Seconds head_delay = mean * mean / (mean + constants_.gap_discount * gap) * (1 - gap / limit);
    return gain >= head->cost * head_delay || planner_.spares_head(job, allocation);
  }

  void on_start(const RunningJob& job, const Estimate& estimate) override {
    planner_.on_start(job, constants_.estimate_margin * estimate.mean_run_time * job.time_factor);
    paces_.on_start(job, estimate.mean_run_time);
  }

  void on_trial(const RunningJob& job, const Trial& trial) override {
    planner_.on_trial(job, trial.length * job.time_factor);
    paces_.on_start(job, trial.length);
  }

  void on_delayed_start(const RunningJob& job) override { planner_.on_delayed_start(job); }

  void on_finish(const RunningJob& job, const Ending& ending) override {
    planner_.on_finish(job, now_);
    paces_.on_finish(job, ending.run_time);
  }

 private:
  struct Head {
    const Pool* pool;
    Seconds expected_start;
    double cost;
    Seconds risk_deadline;    ///< A job that could break its reservation must surely end by then.
    double blocked_cost = 0;  ///< Of the other jobs that are too wide to start.
  };

  void weigh_head(const Cohort& head, const WaitingQueue& queue, const Machine& machine) {
    const Pool& pool = pools_.of(*head.oldest);
    const Seconds patience = constants_.patience_at(paces_.of(*head.oldest));
    Head& own = heads_.emplace_back(Head{&pool, planner_.shadow_time(head.demand->class_set()),
                                         cost_of_waiting(*head.oldest, head.estimate) + constants_.least_head_urgency,
                                         head.oldest->submit + constants_.risk_window * patience});
    const int free = std::min(machine.free_cores(pool), machine.usable_cores(machine.island_of(pool.classes.front())));
    queue.sample([&](const Cohort& cohort, double stands_for) {
      const JobRequest& job = *cohort.oldest;
      if (cohort.demand->cores() <= free || cohort.first == head.first || now_ - job.submit >= patience) return;
      if (job.pool != head.oldest->pool && !pools_.of(job).shares_nodes_with(pool)) return;
      // Like jobs follow each other onto the same cores, so a burst counts for less than its size.
      own.blocked_cost += cost_of_waiting(job, cohort.estimate) * std::sqrt(cohort.size) * stands_for;
    });
  }

  double share_of(const JobRequest& job) const { return pools_.of(job).share_of(job); }

  double impatience_of(const JobRequest& job) const {
    return 1 - constants_.wide_job_impatience * std::sqrt(share_of(job));
  }
  Seconds patience_of(const JobRequest& job) const {
    return constants_.patience_at(paces_.of(job)) * impatience_of(job);
  }

  /// It grows with the wait and with the weight.
  double score_of(const JobRequest& job, Seconds wait, double weight, bool presses) const {
    const PoolPaces::Pace& pace = paces_.of(job);
    const Seconds usual = constants_.patience_at(pace);
    const Seconds patience = usual * impatience_of(job);
    if (presses)
      return kOverdueScore * (1 + std::max(0.0, wait - patience) + constants_.pressing_lead * usual * (1 + weight));
    if (wait >= patience) return kOverdueScore * (1 + wait - patience);
    return weight * (wait + constants_.head_start * pace.time_scale) * patience / (patience - wait);
  }

  double cost_of_waiting(const JobRequest& job, const Estimate& estimate) const {
    return strategy_.cost_of_waiting(job, estimate.urgency);
  }

  /// The cheapest classes that can hold the job, until it has waited too long for them.
  ClassSet affordable_homes(const Cohort& cohort, const Machine& machine) const {
    const ClassSet homes = cohort.demand->homes();
    if (homes == 0 || now_ - cohort.oldest->submit >= kThriftyShare * constants_.patience_at(paces_.of(*cohort.oldest)))
      return homes;
    ClassSet cheapest = 0;
    double least_cost = kNever;
    for (const ClassId id : cohort.demand->classes()) {
      if (strategy_.class_costs[id] > least_cost) continue;
      if (machine.working_cores(id) < cluster_.classes()[id].total_cores()) return homes;  // It may never fit there.
      least_cost = strategy_.class_costs[id];
      cheapest |= class_bit(id);
    }
    return cheapest;
  }

  const Cluster& cluster_;
  Pools whole_machine_;
  const Pools& pools_;
  Strategy strategy_;
  CombinationConstants constants_;
  PoolPaces paces_;
  Planner planner_;  ///< By the estimates, unlike the reservation's.

  // Of the current pass.
  Seconds now_ = 0;
  std::vector<Head> heads_;
};

BackfillingRules combination_rules(PolicyContext& context, std::unique_ptr<Predictor> predictor,
                                   const CombinationConstants& constants) {
  auto combination = std::make_shared<Combination>(context, constants);
  return {.predictor = std::move(predictor),
          .class_order = combination->class_order(),
          .priority = combination,
          .rule = combination};
}

/// A policy's own predictor is not made where `policy.predictor` replaces it, so that its settings are not read.
/// This takes its place, and tells choose_predictor() that estimates are to be revised.
std::unique_ptr<Predictor> stand_in() { return make_last_two_predictor(/*revises=*/true); }

BackfillingRules fuzzy_rules(PolicyContext& context, bool has_trials) {
  auto predictor = replaces_predictor(context.settings) ? stand_in() : make_fuzzy_predictor(context);
  return combination_rules(context, std::move(predictor),
                           combination_constants(context.settings, nullptr, has_trials, false));
}

BackfillingRules neuro_fuzzy_rules(PolicyContext& context, bool has_trials, ExampleSink sink) {
  if (replaces_predictor(context.settings))
    return fuzzy_rules(context, has_trials);  // They differ only in their predictors.
  neurofuzzy::Model model = starting_model(context.settings);
  const bool has_classes = !RunTimeClasses(model.classifier.architecture()).empty();
  const CombinationConstants constants = combination_constants(context.settings, &model, has_trials, has_classes);
  auto predictor = make_classifier_predictor(
      context, std::move(model), std::move(sink),
      {constants.trial_overhead, constants.trial_optimism, constants.longest_trial, constants.least_trial_chance});
  return combination_rules(context, std::move(predictor), constants);
}

}  // namespace

std::unique_ptr<Policy> make_fuzzy_policy(PolicyContext& context) {
  if (context.settings.get(kPreempt))
    return make_saving_policy(context,
                              replaces_predictor(context.settings) ? stand_in() : make_fuzzy_predictor(context));
  return configure_backfilling(context, fuzzy_rules(context, context.settings.get(kTrials)));
}

std::unique_ptr<Policy> make_neuro_fuzzy_policy(PolicyContext& context, ExampleSink sink) {
  if (context.settings.get(kPreempt)) {
    return make_saving_policy(context, replaces_predictor(context.settings)
                                           ? stand_in()
                                           : make_classifier_predictor(context, starting_model(context.settings),
                                                                       std::move(sink), saving_terms(context)));
  }
  return configure_backfilling(context, neuro_fuzzy_rules(context, context.settings.get(kTrials), std::move(sink)));
}

BackfillingRules neuro_fuzzy_order(PolicyContext& context) {
  BackfillingRules rules = neuro_fuzzy_rules(context, /*has_trials=*/false, {});
  rules.predictor = choose_predictor(context, std::move(rules.predictor));
  return rules;
}

}  // namespace egret
