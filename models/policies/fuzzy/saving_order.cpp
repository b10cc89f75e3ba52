// The combination step where running jobs can be saved. docs/flexible-jobs.md has its equations.

#include <cmath>

#include "models/policies/fuzzy/fuzzy_policies.hpp"
#include "models/policies/fuzzy/machine_pace.hpp"

namespace egret {
namespace {

double K(const char* name, double usual) { return std::getenv(name) ? std::atof(std::getenv(name)) : usual; }

class SavingOrder final : public PreemptiveOrder {
 public:
  SavingOrder(const PolicyContext& context, std::shared_ptr<Predictor> predictor)
      : whole_machine_(context.cluster),
        pools_(context.machine != nullptr ? context.machine->pools() : whole_machine_),
        paces_(pools_),
        predictor_(std::move(predictor)),
        overhead_(context.save_cost + context.restart_cost) {}

  void begin_pass(const Dispatcher& dispatcher) override {
    now_ = dispatcher.now();
    paces_.update(now_);
  }

  void rank(Standing& job) override {
    constexpr Seconds kRounding = 1e-6;
    const auto user = job.job->user;
    const bool has_news = user && *user < news_.size() && news_[*user] > job.weighed_at && job.done < news_done_;
    if (job.weighed_at == -kNever || has_news || job.done + kRounding >= job.pass_at_done) {
      weigh(job);
    } else if (now_ < job.scored_at + refresh_) {
      return;
    }
    job.scored_at = now_;
    const PoolPaces::Pace& pace = paces_.of(*job.job);
    const Seconds patience = patience_ * (0.54 + 2.3 * pace.usual_share) * (pace.time_scale + pace.longest_backlog);
    const double age = job.waited / patience;
    job.score = job.weight + aging_ * std::pow(age, curve_) + (job.is_running ? hold_ : 0);
  }

  void on_start(const RunningJob& job, const Estimate& estimate) override {
    paces_.update(job.start);
    paces_.on_start(job, estimate.mean_run_time);
  }

  void on_finish(const RunningJob& job, const Ending& ending, Seconds now) override {
    paces_.on_finish(job, ending.run_time);
    const auto user = job.asked->user;
    if (!user) return;
    if (*user >= news_.size()) news_.resize(*user + 1, -kNever);
    news_[*user] = now;
  }

 private:
  void weigh(Standing& job) {
    constexpr Seconds kRounding = 1e-3;
    const JobRequest& asked = *job.job;
    const auto [whole, trial] = predictor_->forecast(asked, now_, job.done > 0 ? job.done + kRounding : 0);
    const Seconds typical = std::min(std::max(whole.run_time, 2 * job.done), asked.limit);
    const Seconds left = std::max(std::max(whole.mean_run_time, typical) - job.done, 0.0);
    const double urgency = typical > whole.run_time ? urgency_of(typical) : whole.urgency;
    double rate = whole_ * std::pow(urgency, urg_) / (left + extra_ * overhead_ + kSlowdownBound);
    job.pass_at_done = std::max({2 * job.done, std::min(typical, first_), kSlowdownBound});
    if (trial.length > job.done && asked.takes_trials) {
      const double on_trial =
          std::pow(trial.estimate.urgency, urg_) / std::max(trial.estimate.run_time - job.done, kSlowdownBound);
      if (on_trial > rate) job.pass_at_done = trial.length;
      rate = std::max(rate, on_trial);
    }
    job.weight = std::log(asked.priority * rate) - width_ * std::log(paces_.width_of(asked));
    job.weighed_at = now_;
  }

  Pools whole_machine_;
  const Pools& pools_;
  PoolPaces paces_;
  std::shared_ptr<Predictor> predictor_;
  Seconds overhead_;
  std::vector<Seconds> news_;  ///< By user: when one of their jobs last ended.
  Seconds now_ = 0;
  double patience_ = K("PAT", 1.4), aging_ = K("AGE", 12), curve_ = K("CURVE", 2), hold_ = K("HOLD", 1.5),
         width_ = K("WIDTH", 0.7), whole_ = K("WHOLE", 1), extra_ = K("EXTRA", 1), refresh_ = K("REFRESH", 600),
         urg_ = K("URG", 1), first_ = K("FIRST", 1e9), news_done_ = K("NEWS", 1);
};

}  // namespace

RunTimeClasses::Terms saving_terms(const PolicyContext& context) {
  return {.overhead = kSlowdownBound + K("OVER", 1) * (context.save_cost + context.restart_cost)};
}

std::unique_ptr<Policy> make_saving_policy(PolicyContext& context, std::unique_ptr<Predictor> predictor) {
  context.settings.get(kTrials);  // Each start is one.
  std::shared_ptr<Predictor> chosen = choose_predictor(context, std::move(predictor));
  if (!chosen) chosen = make_request_predictor();
  return configure_preemptive(context, {std::make_unique<SavingOrder>(context, chosen), chosen});
}

}  // namespace egret
