#pragma once

#include "models/core/parameter.hpp"
#include "models/policies/backfill/backfilling.hpp"
#include "models/policies/fuzzy/constants.hpp"
#include "models/policies/fuzzy/predictors.hpp"
#include "models/policies/policy_context.hpp"

namespace egret {

/// The paper's combination step: turns estimates into a queue order, backfilling decisions and a choice of node class,
/// by `policy.strategy`. docs/neuro-fuzzy.md has the equations. Without `constants`, it takes the preset's.
BackfillingRules combination_rules(const Cluster& cluster, const Settings& settings,
                                   std::unique_ptr<Predictor> predictor,
                                   const std::optional<CombinationConstants>& constants = {});

inline const Parameter<std::string> kModel(
    {.name = "policy.model",
     .help =
         "The model that neuro-fuzzy starts from, as `egret train` writes it. Unset: the preset job-classifier.json.",
     .is_file = true,
     .used_by = "by neuro-fuzzy, on a log and with no policy.predictor; fuzzy reads policy.evaluation"});

/// The evaluation model and the combination step, with no learning.
std::unique_ptr<Policy> make_fuzzy_policy(PolicyContext& context);

/// The evaluation model, the classifier and the combination step.
std::unique_ptr<Policy> make_neuro_fuzzy_policy(PolicyContext& context, ExampleSink sink = {});

/// The model that neuro-fuzzy starts from under these settings.
neurofuzzy::Model starting_model(const Settings& settings);

/// How it learns online.
neurofuzzy::LearningOptions online_learning(const Settings& settings);

/// Its estimates alone.
std::unique_ptr<Predictor> make_neuro_fuzzy_predictor(const PolicyContext& context, ExampleSink sink = {});

}  // namespace egret
