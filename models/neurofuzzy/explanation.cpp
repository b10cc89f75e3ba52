#include "models/neurofuzzy/explanation.hpp"

#include <nlohmann/json.hpp>

#include "models/neurofuzzy/rule_text.hpp"

namespace egret::neurofuzzy {
namespace {

constexpr std::size_t kRulesExplained = 5;

Json named_value(const std::string& name, Interval value) {
  return {{"name", name}, {"low", value.low}, {"high", value.high}};
}

}  // namespace

void explain(const fuzzy::EvaluationModel& evaluation, std::span<const Interval> indicators, Json& facts) {
  for (int i = 0; i < std::ssize(indicators); ++i) {
    if (evaluation.uses(i)) facts["indicators"].push_back(named_value(evaluation.indicators()[i], indicators[i]));
  }
  const std::vector<Interval> results = evaluation.evaluate(indicators);
  for (std::size_t i = 0; i < results.size(); ++i) {
    facts["evaluations"].push_back(named_value(evaluation.characteristics()[i].name, results[i]));
  }
}

void explain(const Classifier& classifier, std::span<const Interval> inputs, Json& facts) {
  const std::vector<double> outputs = classifier.predict(inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    facts["outputs"].push_back(named_value(classifier.architecture().outputs[i], fuzzy::crisp(outputs[i])));
  }
  for (const auto [rule, strength] : classifier.strongest_rules(inputs, kRulesExplained)) {
    facts["rules"].push_back({{"number", rule + 1}, {"strength", strength}, {"text", rule_text(classifier, rule)}});
  }
}

void explain(const Model& model, std::span<const Interval> indicators, Json& facts) {
  explain(model.evaluation, indicators, facts);
  explain(model.classifier, model.evaluation.evaluate(indicators), facts);
}

}  // namespace egret::neurofuzzy
