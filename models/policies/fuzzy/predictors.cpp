#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "models/core/error.hpp"
#include "models/neurofuzzy/explanation.hpp"
#include "models/neurofuzzy/training.hpp"
#include "models/policies/fuzzy/constants.hpp"
#include "models/policies/fuzzy/fuzzy_policies.hpp"
#include "models/policies/fuzzy/indicators.hpp"
#include "models/presets/presets.hpp"

namespace egret {
namespace {

const Parameter<std::string> kEvaluation(
    {.name = "policy.evaluation",
     .help = "The evaluation model of the fuzzy policy. Unset: the preset job-evaluation.json.",
     .is_file = true,
     .used_by = "by the policy fuzzy, with no policy.predictor; neuro-fuzzy reads policy.model"});

const Parameter<std::string> kConvolution(
    {.name = "policy.convolution",
     .help = "How evaluations merge: by the paper's med, or by weighted means.",
     .fallback = "med",
     .choices = {"med", "mean"},
     .used_by = "by fuzzy and neuro-fuzzy, on a log and with no policy.predictor"});

const Parameter<std::string> kLearningMethod(
    {.name = "policy.learning_method",
     .help = "How it learns: by the paper's back-propagation, or with AdaGrad's steps.",
     .fallback = "adagrad",
     .choices = neurofuzzy::method_names(),
     .used_by = "by neuro-fuzzy while it learns from a log"});

const Parameter<double> kLearningRate(
    {.name = "policy.learning_rate",
     .help = "The size of its steps: the paper's eta. Unset: 0.5 for adagrad, 0.03 for backprop.",
     .max = 1,
     .used_by = "by neuro-fuzzy while it learns from a log"});

neurofuzzy::LearningOptions online_learning(const Settings& settings) {
  const bool is_papers = settings.get(kLearningMethod) == "backprop";
  return {.method = is_papers ? neurofuzzy::Method::kBackprop : neurofuzzy::Method::kAdagrad,
          .rate = settings.find(kLearningRate).value_or(is_papers ? 0.03 : 0.5),
          .shape_share = 0.02,
          .damping = 0.004,
          .forgetting = 1e-4};
}

std::size_t position_of_run_time(const fuzzy::EvaluationModel& model) {
  const auto names = model.characteristic_names();
  return std::ranges::find(names, "run_time") - names.begin();
}

class FuzzyPredictor final : public Predictor {
 public:
  FuzzyPredictor(const PolicyContext& context, fuzzy::EvaluationModel model)
      : model_(std::move(model)),
        indicators_(context.cluster, model_, context.machine),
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

/// The memory output spans this many doublings, with the job's usual memory in the middle.
constexpr double kMemoryDoublings = 12;

class ClassifierPredictor final : public Predictor {
 public:
  ClassifierPredictor(const PolicyContext& context, neurofuzzy::Model model,
                      const std::optional<neurofuzzy::LearningOptions>& learning, ExampleSink sink,
                      RunTimeClasses::Terms trial_terms)
      : model_(std::move(model)),
        indicators_(context.cluster, model_.evaluation, context.machine),
        sink_(std::move(sink)),
        classes_(model_.classifier.architecture()),
        trial_terms_(trial_terms),
        run_time_(*model_.classifier.find_output("run_time")),
        urgency_(model_.classifier.find_output("urgency")),
        share_(model_.classifier.find_output("share")),
        memory_(model_.classifier.find_output("memory")),
        inputs_(model_.evaluation.characteristics().size()),
        outputs_(classes_.empty() ? 1 + std::max({run_time_, urgency_.value_or(0), share_.value_or(0)})
                                  : model_.classifier.architecture().output_count()),
        targets_(model_.classifier.architecture().outputs.size()) {
    if (learning) learner_.emplace(model_.classifier, *learning);
  }

  Estimate predict(const JobRequest& job, Seconds now) override {
    model_.evaluation.evaluate(indicators_.measure(job, now), inputs_);
    model_.classifier.predict(inputs_, outputs_);
    Estimate estimate = Estimate::of(job, from_time_scale(outputs_[run_time_]));
    if (urgency_) estimate.urgency = std::max(outputs_[*urgency_], urgency_of(job.limit));
    if (share_) estimate.mean_run_time = Estimate::of(job, outputs_[*share_] * job.limit).run_time;
    return estimate;
  }

  bool revises() const override { return true; }
  bool chooses_trials() const override { return !classes_.empty(); }

  Forecast forecast(const JobRequest& job, Seconds now, Seconds survived) override {
    const Estimate untried = predict(job, now);
    return classes_.forecast(job, untried, outputs_, survived, trial_terms_);
  }

  void on_start(const RunningJob& job) override {
    if (job.slot >= lessons_.size()) lessons_.resize(job.slot + 1);
    Lesson& lesson = lessons_[job.slot];
    const auto measured = indicators_.measure(*job.asked, job.start);
    if (sink_) lesson.indicators.assign(measured.begin(), measured.end());
    lesson.inputs.resize(inputs_.size());
    model_.evaluation.evaluate(measured, lesson.inputs);
    lesson.usual_memory = indicators_.usual_memory(*job.asked);
    indicators_.on_start(job);
  }

  void on_finish(const RunningJob& job, const Ending& ending, Seconds now) override {
    indicators_.on_finish(job, ending, now);
    if (ending.interrupted && classes_.empty()) return;
    const JobRequest& request = *job.asked;
    const Lesson& lesson = lessons_[job.slot];
    if (ending.interrupted) {
      std::ranges::fill(targets_, std::nullopt);
    } else {
      set_targets(request, ending, lesson.usual_memory);
    }
    if (!classes_.empty()) {
      // Each class is taught once, by the first attempt that reaches it.
      if (request.id >= survived_.size()) survived_.resize(request.id + 1);
      classes_.set_targets(request, survived_[request.id], ending.run_time, !ending.interrupted, targets_);
      survived_[request.id] = std::max(survived_[request.id], ending.run_time);
    }
    if (learner_) learner_->learn(model_.classifier, lesson.inputs, targets_);
    if (!sink_ || ending.interrupted) return;
    classes_.set_targets(request, 0, ending.run_time, true, targets_);
    sink_(job, now, lesson.indicators, targets_);
  }

  void explain(const JobRequest& job, Seconds now, Json& facts) override {
    const Estimate estimate = predict(job, now);
    neurofuzzy::explain(model_, indicators_.measure(job, now), facts);
    facts["mean run time (s)"] = std::round(estimate.mean_run_time);
    if (const auto usual = indicators_.usual_memory(job); memory_ && usual) {
      const double doublings = (model_.classifier.predict(inputs_)[*memory_] - 0.5) * kMemoryDoublings;
      facts["expected memory per core (MiB)"] = std::round(std::exp2(doublings - 20) * static_cast<double>(*usual));
    }
  }

 private:
  /// What was known of a running job when it started.
  struct Lesson {
    std::vector<fuzzy::Interval> indicators;
    std::vector<fuzzy::Interval> inputs;
    std::optional<Bytes> usual_memory;
  };

  void set_targets(const JobRequest& job, const Ending& ending, std::optional<Bytes> usual_memory) {
    targets_[run_time_] = to_time_scale(ending.run_time);
    if (urgency_) targets_[*urgency_] = urgency_of(ending.run_time);
    if (share_) targets_[*share_] = std::min(1.0, ending.run_time / job.limit);
    if (!memory_) return;
    targets_[*memory_].reset();
    if (!usual_memory || !ending.used_memory_per_core) return;
    const double ratio = static_cast<double>(*ending.used_memory_per_core) / static_cast<double>(*usual_memory);
    targets_[*memory_] = std::clamp(0.5 + std::log2(ratio) / kMemoryDoublings, 0.0, 1.0);
  }

  neurofuzzy::Model model_;
  Indicators indicators_;
  std::optional<neurofuzzy::Learner> learner_;
  ExampleSink sink_;
  RunTimeClasses classes_;
  RunTimeClasses::Terms trial_terms_;

  // Positions among the outputs.
  int run_time_;
  std::optional<int> urgency_;
  std::optional<int> share_;
  std::optional<int> memory_;

  std::vector<fuzzy::Interval> inputs_;
  std::vector<double> outputs_;
  std::vector<neurofuzzy::Target> targets_;
  std::vector<Lesson> lessons_;    ///< By slot.
  std::vector<Seconds> survived_;  ///< By job: its longest attempt so far.
};

}  // namespace

std::unique_ptr<Predictor> make_fuzzy_predictor(const PolicyContext& context) {
  const JsonField document = load_file_or_preset(context.settings.find(kEvaluation), "job-evaluation.json");
  auto model = fuzzy::read_evaluation_model(document, Indicators::names());
  if (position_of_run_time(model) == model.characteristics().size()) {
    document.at("characteristics").fail("the fuzzy policy needs a characteristic named 'run_time'; add it");
  }
  model.use_weighted_means(context.settings.get(kConvolution) == "mean");
  return std::make_unique<FuzzyPredictor>(context, std::move(model));
}

neurofuzzy::Model starting_model(const Settings& settings) {
  const JsonField file = load_file_or_preset(settings.find(kStartingModel), "job-classifier.json");
  neurofuzzy::Model model = neurofuzzy::read_model(file, Indicators::names());
  const JsonField outputs = file.at("classifier").at("outputs");
  const std::vector<std::string> known{"run_time", "urgency", "share", "memory", "within_60"};
  for (const std::string& name : model.classifier.architecture().outputs) {
    if (std::ranges::count(known, name) == 0 && !RunTimeClasses::bound_of(name))
      outputs.fail(unknown_name("output", name, known));
  }
  if (!model.classifier.find_output("run_time")) outputs.fail("the output 'run_time' is missing; add it");
  check_constants(file);
  model.evaluation.use_weighted_means(settings.get(kConvolution) == "mean");
  return model;
}

std::unique_ptr<Predictor> make_classifier_predictor(const PolicyContext& context, neurofuzzy::Model model,
                                                     ExampleSink sink, RunTimeClasses::Terms trial_terms) {
  const Settings& settings = context.settings;
  // Only trials and saves use the run-time classes, and only training needs them besides.
  if (!sink && settings.peek(kTrials.name()) != ParameterValue(true) &&
      settings.peek(kPreempt.name()) != ParameterValue(true))
    model.classifier = model.classifier.without(RunTimeClasses(model.classifier.architecture()).outputs());
  const auto learning = settings.get(kLearning) ? std::optional(online_learning(settings)) : std::nullopt;
  return std::make_unique<ClassifierPredictor>(context, std::move(model), learning, std::move(sink), trial_terms);
}

std::unique_ptr<Predictor> make_neuro_fuzzy_predictor(const PolicyContext& context) {
  return make_classifier_predictor(context, starting_model(context.settings), {}, {});
}

}  // namespace egret
