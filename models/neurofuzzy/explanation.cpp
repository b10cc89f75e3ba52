#include "models/neurofuzzy/explanation.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace egret::neurofuzzy {
namespace {

std::string if_then(const std::vector<std::string>& conditions, const std::vector<std::string>& conclusions) {
  if (conditions.empty()) return fmt::format("ALWAYS {}", fmt::join(conclusions, ", "));
  return fmt::format("IF {} THEN {}", fmt::join(conditions, " AND "), fmt::join(conclusions, ", "));
}

constexpr std::size_t kRulesExplained = 5;

Json named_value(const std::string& name, Interval value) {
  return {{"name", name}, {"low", value.low}, {"high", value.high}};
}

}  // namespace

std::string rule_text(const Classifier& classifier, int rule) {
  const Architecture& architecture = classifier.architecture();
  const Parameters& parameters = classifier.parameters();
  std::vector<std::string> conditions;
  for (const auto& [input, term, weight] : architecture.premise(rule)) {
    const Input& variable = architecture.inputs[input];
    conditions.push_back(fmt::format("{} is {}", variable.name, variable.terms[term]));
    if (weight > 0) conditions.back() += fmt::format(" (weight {})", weight);
  }
  std::vector<std::string> conclusions;
  for (int output = 0; output < architecture.output_count(); ++output) {
    const double omega = classifier.omega(output)[rule];
    if (omega == 0 && !architecture.is_grid()) continue;
    const double value = 1 / (1 + std::exp(-parameters.d[output] * (omega - parameters.c[output])));
    const std::size_t fifth = std::min(static_cast<std::size_t>(value * kVerdicts.size()), kVerdicts.size() - 1);
    conclusions.push_back(fmt::format("{} is {} ({:.2f})", architecture.outputs[output], kVerdicts[fifth].word, value));
  }
  if (conclusions.empty()) conclusions.emplace_back("nothing changes");
  return if_then(conditions, conclusions);
}

std::vector<std::string> written_rules(const JsonField& field, const Architecture& architecture) {
  const auto rules = field.find("rules");
  if (!rules || !architecture.is_grid()) return {};
  std::vector<std::string> texts;
  bool spells_out_grid = std::ssize(rules->items()) == architecture.rule_count();
  for (const JsonField& rule : rules->items()) {
    std::vector<std::string> conditions;
    for (const Input& input : architecture.inputs) {
      if (const auto term = rule.at("if").find(input.name)) conditions.push_back(input.name + " is " + term->text());
    }
    std::vector<std::string> conclusions;
    for (const std::string& output : architecture.outputs) {
      if (const auto omega = rule.at("then").find(output))
        conclusions.push_back(output +
                              (omega->is_text() ? " is " + omega->text() : fmt::format(" {:+}", omega->number())));
    }
    spells_out_grid = spells_out_grid && conditions.size() == architecture.inputs.size();
    texts.push_back(if_then(conditions, conclusions));
  }
  return spells_out_grid ? std::vector<std::string>() : texts;
}

std::string describe(const Classifier& classifier, const std::vector<std::string>& written) {
  const Architecture& architecture = classifier.architecture();
  const Parameters& parameters = classifier.parameters();
  std::string text = "Terms (centre a, width b)\n";
  std::size_t term = 0;
  for (const Input& input : architecture.inputs) {
    std::vector<std::string> terms;
    for (const std::string& name : input.terms) {
      terms.push_back(fmt::format("{} ({:.3f}, {:.3f})", name, parameters.a[term], parameters.b[term]));
      ++term;
    }
    text += fmt::format("  {}: {}\n", input.name, fmt::join(terms, ", "));
  }
  text += "\nOutputs (middle c, steepness d)\n";
  for (int output = 0; output < architecture.output_count(); ++output) {
    text += fmt::format("  {} ({:.3f}, {:.3f})\n", architecture.outputs[output], parameters.c[output],
                        parameters.d[output]);
  }
  if (!written.empty()) {
    text += fmt::format("\nRules as written. Each adds to the weights of those of the grid's {} rules that it covers\n",
                        architecture.rule_count());
    return text + fmt::format("  {}\n", fmt::join(written, "\n  "));
  }
  text += "\nRules (in brackets, the output if the rule fired alone)\n";
  for (int rule = 0; rule < architecture.rule_count(); ++rule) {
    text += fmt::format("{:>5}. {}\n", rule + 1, rule_text(classifier, rule));
  }
  return text;
}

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
