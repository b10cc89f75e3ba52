#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "models/core/json.hpp"
#include "models/neurofuzzy/classifier.hpp"
#include "models/neurofuzzy/model.hpp"

namespace egret::neurofuzzy {

/// A word for a rule's conclusion, and the omega that it stands for. Under an untrained sigmoid, a rule that fires
/// alone and fully gives 0.1, 0.3, 0.5, 0.7 or 0.9, to two places.
struct Verdict {
  std::string_view word;
  double omega;
};
inline constexpr std::array<Verdict, 5> kVerdicts{
    {{"very-low", -2.2}, {"low", -0.85}, {"medium", 0}, {"high", 0.85}, {"very-high", 2.2}}};

/// "IF request is low AND width is high THEN urgency is high (0.71)". The number is the output if this rule alone
/// fired, with strength 1.
std::string rule_text(const Classifier& classifier, int rule);

/// The terms, the sigmoids and every rule, one a line. `written` takes the place of a grid's own rules.
std::string describe(const Classifier& classifier, const std::vector<std::string>& written = {});

/// The rules of a "classifier" object as they stand there, if they are a shorthand for its grid.
std::vector<std::string> written_rules(const JsonField& field, const Architecture& architecture);

/// Adds "indicators" (those in use) and "evaluations" to `facts`, each a list of {name, low, high}.
void explain(const fuzzy::EvaluationModel& evaluation, std::span<const Interval> indicators, Json& facts);

/// Adds "outputs", in the same form, and the strongest "rules" as a list of {number, strength, text}.
void explain(const Classifier& classifier, std::span<const Interval> inputs, Json& facts);

/// Adds all four.
void explain(const Model& model, std::span<const Interval> indicators, Json& facts);

}  // namespace egret::neurofuzzy
