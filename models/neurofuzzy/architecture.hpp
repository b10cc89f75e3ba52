#pragma once

#include <string>
#include <vector>

#include "models/neurofuzzy/norms.hpp"

namespace egret::neurofuzzy {

/// A linguistic variable.
struct Input {
  std::string name;
  std::vector<std::string> terms{"low", "high"};
  double weight = 0;  ///< The weight of its conditions, where a rule gives none.
};

/// "input is term". It holds to the degree S(weight, membership): weight 0 is the plain membership, 1 always holds.
struct Condition {
  int input;
  int term;
  double weight = 0;
};

/// The IF part of a rule: conditions joined by the T-norm. With none it always holds.
using Premise = std::vector<Condition>;

/// All of a classifier that training leaves alone.
struct Architecture {
  static constexpr int kMaxInputs = 64;
  static constexpr int kMaxTerms = 16;
  static constexpr int kMaxOutputs = 64;
  static constexpr int kMaxRules = 16384;

  std::vector<Input> inputs;
  std::vector<std::string> outputs;
  Norms norms = Norms::kProduct;
  /// Scales each input's memberships to a sum of 1, so that an unknown input averages its rules instead of adding them.
  bool normalize = false;
  /// Empty: the full grid, with one rule for each combination of terms, the last input's changing fastest.
  std::vector<Premise> listed_rules{};

  bool is_grid() const { return listed_rules.empty(); }
  int input_count() const { return static_cast<int>(inputs.size()); }
  int output_count() const { return static_cast<int>(outputs.size()); }
  int term_count(int input) const { return static_cast<int>(inputs[input].terms.size()); }
  int rule_count() const;
  Premise premise(int rule) const;
  /// Terms are numbered input after input. Gives each input's first, and then the number of terms.
  std::vector<int> first_terms() const;
};

}  // namespace egret::neurofuzzy
