#pragma once

#include <functional>
#include <memory>

#include "models/core/parameter.hpp"
#include "models/neurofuzzy/model.hpp"
#include "models/policies/backfill/backfilling.hpp"
#include "models/policies/fuzzy/run_time_classes.hpp"
#include "models/policies/policy_context.hpp"

namespace egret {

inline const Parameter<std::string> kStartingModel(
    {.name = "policy.model",
     .help =
         "The model that neuro-fuzzy starts from, as `egret train` writes it. Unset: the preset job-classifier.json.",
     .is_file = true,
     .used_by = "by neuro-fuzzy, on a log and with no policy.predictor; fuzzy reads policy.evaluation"});

inline const Parameter<bool> kLearning(
    {.name = "policy.learning",
     .help = "Whether the classifiers learn from each finished job. False freezes their models.",
     .fallback = true,
     .used_by = "by neuro-fuzzy, on a log and with no policy.predictor, and by the classifier of sizes"});

/// Is shown each finished job: its indicators when it started, and its targets in the order of the model's outputs.
using ExampleSink =
    std::function<void(const RunningJob& job, Seconds finish, std::span<const fuzzy::Interval> indicators,
                       std::span<const neurofuzzy::Target> targets)>;

/// The evaluation model and the combination step, with no learning.
std::unique_ptr<Policy> make_fuzzy_policy(PolicyContext& context);

/// The evaluation model, the classifier and the combination step.
std::unique_ptr<Policy> make_neuro_fuzzy_policy(PolicyContext& context, ExampleSink sink = {});
/// Its predictor, priority and rule, for another policy to rank jobs by. A null predictor stands for the requests.
BackfillingRules neuro_fuzzy_order(PolicyContext& context);

/// Either of them under `policy.preempt`, with its own predictor.
std::unique_ptr<Policy> make_saving_policy(PolicyContext& context, std::unique_ptr<Predictor> predictor);
/// How that judges a job's run-time classes.
RunTimeClasses::Terms saving_terms(const PolicyContext& context);

/// Estimates by the evaluation alone. Its model must have the characteristic "run_time", on the time scale.
std::unique_ptr<Predictor> make_fuzzy_predictor(const PolicyContext& context);

/// The model that neuro-fuzzy starts from under these settings. Its outputs are run_time, and any of urgency, share,
/// memory and RunTimeClasses.
neurofuzzy::Model starting_model(const Settings& settings);

/// Estimates by evaluation and classifier. While it learns, it takes one training step for each job that finishes.
std::unique_ptr<Predictor> make_classifier_predictor(const PolicyContext& context, neurofuzzy::Model model,
                                                     ExampleSink sink, RunTimeClasses::Terms trial_terms);

/// The same from the starting model: neuro-fuzzy's estimates alone.
std::unique_ptr<Predictor> make_neuro_fuzzy_predictor(const PolicyContext& context);

}  // namespace egret
