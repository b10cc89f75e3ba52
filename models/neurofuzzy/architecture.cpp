#include "models/neurofuzzy/architecture.hpp"

namespace egret::neurofuzzy {

int Architecture::rule_count() const {
  if (!is_grid()) return static_cast<int>(listed_rules.size());
  int count = 1;
  for (int input = 0; input < input_count(); ++input) count *= term_count(input);
  return count;
}

Premise Architecture::premise(int rule) const {
  if (!is_grid()) return listed_rules[rule];
  Premise conditions(inputs.size());
  for (int input = input_count() - 1; input >= 0; --input) {
    conditions[input] = {input, rule % term_count(input), inputs[input].weight};
    rule /= term_count(input);
  }
  return conditions;
}

std::vector<int> Architecture::first_terms() const {
  std::vector<int> first{0};
  for (int input = 0; input < input_count(); ++input) first.push_back(first.back() + term_count(input));
  return first;
}

}  // namespace egret::neurofuzzy
