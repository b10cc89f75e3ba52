#include "models/neurofuzzy/rule_text.hpp"

#include <fmt/format.h>

#include <cmath>

namespace egret::neurofuzzy {
namespace {

std::string premise_text(const Architecture& architecture, int rule) {
  std::vector<std::string> conditions;
  for (const auto& [input, term, weight] : architecture.premise(rule)) {
    const Input& variable = architecture.inputs[input];
    conditions.push_back(fmt::format("{} is {}", variable.name, variable.terms[term]));
    if (weight > 0) conditions.back() += fmt::format(" (weight {})", weight);
  }
  return conditions.empty() ? "ALWAYS" : fmt::format("IF {} THEN", fmt::join(conditions, " AND "));
}

}  // namespace

std::string rule_text(const Classifier& classifier, int rule) {
  const Architecture& architecture = classifier.architecture();
  const Parameters& parameters = classifier.parameters();
  std::vector<std::string> conclusions;
  for (int output = 0; output < architecture.output_count(); ++output) {
    const double omega = classifier.omega(output)[rule];
    if (omega == 0 && !architecture.is_grid()) continue;
    const double value = 1 / (1 + std::exp(-parameters.d[output] * (omega - parameters.c[output])));
    const std::size_t fifth = std::min(static_cast<std::size_t>(value * kVerdicts.size()), kVerdicts.size() - 1);
    conclusions.push_back(fmt::format("{} is {} ({:.2f})", architecture.outputs[output], kVerdicts[fifth].word, value));
  }
  if (conclusions.empty()) conclusions.emplace_back("nothing changes");
  return fmt::format("{} {}", premise_text(architecture, rule), fmt::join(conclusions, ", "));
}

std::string describe(const Classifier& classifier) {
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
  text += "\nRules (in brackets, the output if the rule fired alone)\n";
  for (int rule = 0; rule < architecture.rule_count(); ++rule) {
    text += fmt::format("{:>5}. {}\n", rule + 1, rule_text(classifier, rule));
  }
  return text;
}

}  // namespace egret::neurofuzzy
