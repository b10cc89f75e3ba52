#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "models/core/json.hpp"
#include "models/fuzzy/evaluation_model.hpp"
#include "models/neurofuzzy/model.hpp"
#include "models/neurofuzzy/training.hpp"
#include "models/policies/fuzzy/run_time_classes.hpp"
#include "models/policies/predictor.hpp"

namespace egret {

/// Reads an evaluation model over Indicators::names(). It must have the characteristic "run_time", on the time scale.
fuzzy::EvaluationModel read_job_evaluation(const JsonField& file);

/// Estimates by the evaluation alone, with no learning.
std::unique_ptr<Predictor> make_fuzzy_predictor(const Cluster& cluster, fuzzy::EvaluationModel model);

/// Reads a model over Indicators::names(). Its outputs are run_time, and any of urgency, share, memory and
/// RunTimeClasses.
neurofuzzy::Model read_job_model(const JsonField& file);

/// Is shown each finished job: its indicators when it started, and its targets in the order of the model's outputs.
using ExampleSink =
    std::function<void(const RunningJob& job, Seconds finish, std::span<const fuzzy::Interval> indicators,
                       std::span<const neurofuzzy::Target> targets)>;

/// Estimates by evaluation and classifier. With `learning`, it takes one training step for each job that finishes.
std::unique_ptr<Predictor> make_classifier_predictor(const Cluster& cluster, neurofuzzy::Model model,
                                                     const std::optional<neurofuzzy::LearningOptions>& learning,
                                                     ExampleSink sink = {}, RunTimeClasses::Terms trial_terms = {});

}  // namespace egret
