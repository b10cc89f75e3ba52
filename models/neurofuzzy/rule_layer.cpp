#include "models/neurofuzzy/rule_layer.hpp"
#include "models/neurofuzzy/vectors.hpp"

#include <array>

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

RuleLayer::RuleLayer(const Architecture& architecture)
    : norms_(architecture.norms), rule_count_(architecture.rule_count()) {
  const std::vector<int> first_terms = architecture.first_terms();
  int offset = 0;
  if (architecture.is_grid() && norms_ == Norms::kProduct) {
    for (int input = architecture.input_count() - 1, size = 1; input >= 0; --input) {
      factors_.push_back(
          {first_terms[input], architecture.term_count(input), architecture.inputs[input].weight, offset, size});
      offset += size;
      size *= architecture.term_count(input);
    }
  } else {
    for (int rule = 0; rule < rule_count_; ++rule) {
      std::vector<TermUse>& uses = rules_.emplace_back();
      for (const auto& [input, term, weight] : architecture.premise(rule))
        uses.push_back({first_terms[input] + term, weight});
    }
  }
  products_.assign(offset + rule_count_, 1);
}

void RuleLayer::fire(std::span<const double> memberships) {
  const std::span products(products_);
  for (const auto& [first_term, terms, weight, offset, size] : factors_) {
    for (int term = 0; term < terms; ++term) {
      as_array(products.subspan(offset + (term + 1) * size, size)) =
          degree({first_term + term, weight}, memberships) * as_const_array(products.subspan(offset, size));
    }
  }
  for (std::size_t rule = 0; rule < rules_.size(); ++rule) {
    double strength = 1;
    for (const TermUse& use : rules_[rule]) strength = t_norm(norms_, strength, degree(use, memberships));
    products_[rule] = strength;
  }
}

void RuleLayer::propagate_back(std::span<const double> memberships, std::span<double> by_strength,
                               std::span<double> by_membership) const {
  std::ranges::fill(by_membership, 0);
  // Each factor, from the last, folds the derivatives by its product into those by the product before it.
  for (std::size_t step = factors_.size(); step-- > 0;) {
    const auto& [first_term, terms, weight, offset, size] = factors_[step];
    auto folded = as_array(by_strength.first(size));
    for (int term = 0; term < terms; ++term) {
      const std::span block = by_strength.subspan(term * size, size);
      by_membership[first_term + term] = (1 - weight) * dot(block, std::span(products_).subspan(offset, size));
      const double factor = degree({first_term + term, weight}, memberships);
      if (term == 0) {
        folded *= factor;
      } else {
        folded += factor * as_const_array(block);
      }
    }
  }
  for (std::size_t rule = 0; rule < rules_.size(); ++rule) {
    propagate_rule(rules_[rule], memberships, by_strength[rule], by_membership);
  }
}

void RuleLayer::propagate_rule(const std::vector<TermUse>& rule, std::span<const double> memberships,
                               double by_strength, std::span<double> by_membership) const {
  std::array<double, Architecture::kMaxInputs + 1> before;  // The T-norm of the conditions before each.
  before[0] = 1;
  for (std::size_t i = 0; i < rule.size(); ++i) before[i + 1] = t_norm(norms_, before[i], degree(rule[i], memberships));
  for (std::size_t i = rule.size(); i-- > 0;) {
    const auto [term, weight] = rule[i];
    const Slopes slopes = t_norm_slopes(norms_, before[i], degree(rule[i], memberships));
    by_membership[term] += by_strength * slopes.by_y * s_norm_slope(norms_, weight, memberships[term]);
    by_strength *= slopes.by_x;
  }
}

}  // namespace egret::neurofuzzy
