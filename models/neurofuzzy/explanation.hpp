#pragma once

#include <span>

#include "models/core/json.hpp"
#include "models/neurofuzzy/model.hpp"

namespace egret::neurofuzzy {

/// Adds "indicators" (those in use) and "evaluations" to `facts`, each a list of {name, low, high}.
void explain(const fuzzy::EvaluationModel& evaluation, std::span<const Interval> indicators, Json& facts);

/// Adds "outputs", in the same form, and the strongest "rules" as a list of {number, strength, text}.
void explain(const Classifier& classifier, std::span<const Interval> inputs, Json& facts);

/// Adds all four.
void explain(const Model& model, std::span<const Interval> indicators, Json& facts);

}  // namespace egret::neurofuzzy
