#pragma once

#include <string>

#include "models/fuzzy/evaluation_model.hpp"

namespace egret::fuzzy {

/// The paper's h*: "med(min(a, b), c; 0.5)", with the heavier operand first. Parts stand by their names.
std::string formula(const Characteristic& subset);

/// The convolution structure: each subset's formula, coherence classes and merges.
std::string describe(const EvaluationModel& model);

/// The same as a JSON list of trees, for drawing. A node has a `name`, or an `operation` and `operands`, or all three,
/// and a `weight`.
std::string structure_json_text(const EvaluationModel& model);

}  // namespace egret::fuzzy
