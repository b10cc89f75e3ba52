#include "models/policies/fuzzy/fuzzy_predictor.hpp"

#include <algorithm>

#include "models/fuzzy/evaluation_file.hpp"
#include "models/neurofuzzy/explanation.hpp"
#include "models/policies/fuzzy/indicators.hpp"

namespace egret {
namespace {

std::size_t position_of_run_time(const fuzzy::EvaluationModel& model) {
  const auto names = model.characteristic_names();
  return std::ranges::find(names, "run_time") - names.begin();
}

class FuzzyPredictor final : public Predictor {
 public:
  FuzzyPredictor(const Cluster& cluster, fuzzy::EvaluationModel model)
      : model_(std::move(model)),
        indicators_(cluster, model_),
        evaluations_(model_.characteristics().size()),
        run_time_(position_of_run_time(model_)) {}

  /// The typical run time is the middle of the evaluation, and the two means are taken over its ends and middle.
  Estimate predict(const JobRequest& job, Seconds now) override {
    model_.evaluate(indicators_.measure(job, now), evaluations_);
    const fuzzy::Interval range = evaluations_[run_time_];
    const Estimate low = Estimate::of(job, from_time_scale(range.low));
    const Estimate middle = Estimate::of(job, from_time_scale(range.middle()));
    const Estimate high = Estimate::of(job, from_time_scale(range.high));
    return {.run_time = middle.run_time,
            .mean_run_time = (low.run_time + middle.run_time + high.run_time) / 3,
            .urgency = (low.urgency + middle.urgency + high.urgency) / 3};
  }

  bool revises() const override { return true; }
  void on_start(const RunningJob& job) override { indicators_.on_start(job); }
  void on_finish(const RunningJob& job, const Ending& ending, Seconds now) override {
    indicators_.on_finish(job, ending, now);
  }

  void explain(const JobRequest& job, Seconds now, Json& facts) override {
    neurofuzzy::explain(model_, indicators_.measure(job, now), facts);
  }

 private:
  fuzzy::EvaluationModel model_;
  Indicators indicators_;
  std::vector<fuzzy::Interval> evaluations_;
  std::size_t run_time_;
};

}  // namespace

fuzzy::EvaluationModel read_job_evaluation(const JsonField& file) {
  auto model = fuzzy::read_evaluation_model(file, Indicators::names());
  if (position_of_run_time(model) == model.characteristics().size()) {
    file.at("characteristics").fail("the fuzzy policy needs a characteristic named 'run_time'; add it");
  }
  return model;
}

std::unique_ptr<Predictor> make_fuzzy_predictor(const Cluster& cluster, fuzzy::EvaluationModel model) {
  return std::make_unique<FuzzyPredictor>(cluster, std::move(model));
}

}  // namespace egret
