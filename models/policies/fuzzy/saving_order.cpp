// The combination step where running jobs can be saved. README.md has its equations.

#include <cmath>

#include "models/policies/fuzzy/constants.hpp"
#include "models/policies/fuzzy/fuzzy_policies.hpp"
#include "models/policies/fuzzy/machine_pace.hpp"
#include "models/policies/fuzzy/strategy.hpp"

namespace egret {
namespace {

constexpr double kWorthOfWhole = 0.1;  // Against a trial, which also tells what the job is.
constexpr double kWidthExponent = 0.7;
constexpr double kAging = 12;  // At its patience, a job's score has risen by this: past nearly all others.
constexpr double kHold = 1.5;  // What a running job's score is raised by, so that near equals do not take turns.
constexpr Seconds kAgingStep = 600;

class SavingOrder final : public PreemptiveOrder {
 public:
  SavingOrder(const PolicyContext& context, Strategy strategy, std::shared_ptr<Predictor> predictor)
      : strategy_(std::move(strategy)),
        constants_(combination_constants(Settings(), nullptr, false, false)),
        whole_machine_(context.cluster),
        pools_(context.machine != nullptr ? context.machine->pools() : whole_machine_),
        paces_(pools_),
        predictor_(std::move(predictor)),
        overhead_(saving_terms(context).overhead) {
    if (const auto patience = context.settings.value("policy.patience"))
      constants_.patience = std::get<double>(*patience);
  }

  bool begin_pass(const Dispatcher& dispatcher) override {
    now_ = dispatcher.now();
    paces_.update(now_);
    return true;
  }

  void rank(Standing& job) override {
    constexpr Seconds kRounding = 1e-6;
    if (!job.weight || job.done + kRounding >= job.pass_at_done) {
      weigh(job);
    } else if (now_ < job.scored_at + kAgingStep) {
      return;
    }
    job.scored_at = now_;
    const double age = job.waited / constants_.patience_at(paces_.of(*job.job));
    job.score = *job.weight + kAging * age * age * age * age + (job.is_running ? kHold : 0);
  }

  void on_start(const RunningJob& job, const Estimate& estimate) override {
    paces_.update(job.start);
    paces_.on_start(job, estimate.mean_run_time);
  }

  void on_finish(const RunningJob& job, const Ending& ending, Seconds /*now*/) override {
    paces_.on_finish(job, ending.run_time);
  }

 private:
  /// By the urgency that a second of its running is expected to end: in its best trial, or as a whole.
  void weigh(Standing& job) {
    constexpr Seconds kRounding = 1e-3;
    const JobRequest& asked = *job.job;
    const auto [whole, trial] = predictor_->forecast(asked, now_, job.done > 0 ? job.done + kRounding : 0);
    const Seconds typical = std::min(std::max(whole.run_time, 2 * job.done), asked.limit);
    const Seconds left = std::max(std::max(whole.mean_run_time, typical) - job.done, 0.0);
    const double urgency = typical > whole.run_time ? urgency_of(typical) : whole.urgency;
    double rate = kWorthOfWhole * strategy_.cost_of_waiting(asked, urgency) / (left + overhead_);
    job.pass_at_done = std::max({2 * job.done, typical, kSlowdownBound});
    if (trial.length > job.done && asked.takes_trials && strategy_.minimizes_slowdown) {
      const double on_trial = strategy_.cost_of_waiting(asked, trial.estimate.urgency) /
                              std::max(trial.estimate.run_time - job.done, kSlowdownBound);
      if (on_trial > rate) job.pass_at_done = trial.length;
      rate = std::max(rate, on_trial);
    }
    job.weight = std::log(rate) - kWidthExponent * std::log(paces_.width_of(asked));
  }

  Strategy strategy_;
  CombinationConstants constants_;
  Pools whole_machine_;
  const Pools& pools_;
  PoolPaces paces_;
  std::shared_ptr<Predictor> predictor_;
  Seconds overhead_;
  Seconds now_ = 0;
};

}  // namespace

RunTimeClasses::Terms saving_terms(const PolicyContext& context) {
  return {.overhead = kSlowdownBound + context.save_cost + context.restart_cost};
}

std::unique_ptr<Policy> make_saving_policy(PolicyContext& context, std::unique_ptr<Predictor> predictor) {
  context.settings.get(kTrials);  // Each start is one.
  std::shared_ptr<Predictor> chosen = choose_predictor(context, std::move(predictor));
  if (!chosen) chosen = make_request_predictor();
  const Strategy strategy(context);
  PreemptiveRules rules{std::make_unique<SavingOrder>(context, strategy, chosen), chosen};
  rules.class_order = strategy.class_order;
  return configure_preemptive(context, std::move(rules));
}

}  // namespace egret
