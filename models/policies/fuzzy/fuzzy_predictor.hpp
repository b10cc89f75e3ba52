#pragma once

#include <memory>

#include "models/core/json.hpp"
#include "models/fuzzy/evaluation_model.hpp"
#include "models/policies/predictor.hpp"

namespace egret {

/// Reads an evaluation model over Indicators::names(). It must have the characteristic "run_time", on the time scale.
fuzzy::EvaluationModel read_job_evaluation(const JsonField& file);

/// Estimates by the evaluation alone, with no learning.
std::unique_ptr<Predictor> make_fuzzy_predictor(const Cluster& cluster, fuzzy::EvaluationModel model);

}  // namespace egret
