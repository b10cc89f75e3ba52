#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/core/json.hpp"
#include "models/fuzzy/value.hpp"
#include "models/neurofuzzy/rule_layer.hpp"

namespace egret::neurofuzzy {

using fuzzy::Interval;
using Target = std::optional<double>;  ///< In [0, 1]. Nothing: the example says nothing of this output.

/// One number for each thing that training changes, under the paper's names: its value, or a derivative by it.
struct Parameters {
  std::vector<double> a;      ///< Per term: the Gaussian's centre.
  std::vector<double> b;      ///< Per term: its width.
  std::vector<double> omega;  ///< Per output, and within it per rule.
  std::vector<double> c;      ///< Per output: the sigmoid's middle.
  std::vector<double> d;      ///< Per output: its steepness.

  bool operator==(const Parameters&) const = default;
};

/// The error of output y for the target t.
enum class Loss : std::uint8_t {
  kSquared,       ///< (y - t)^2 / 2, as in the paper.
  kCrossEntropy,  ///< -t ln y - (1 - t) ln(1 - y). It has the same minimum, and does not flatten where y nears 0 or 1.
};

struct FiredRule {
  int rule;
  double strength;
};

/// The paper's four-layer classifier (section 4.1): Gaussian terms, rules, weighted sums and sigmoids.
///
/// It keeps the signals of its last use in place of allocating, so threads must not share one.
class Classifier {
 public:
  static constexpr double kLeastWidth = 0.02;

  /// Each input's terms are spread evenly over [0, 1] and cross at 1/2. Every output starts at 1/2.
  explicit Classifier(Architecture architecture);

  const Architecture& architecture() const { return architecture_; }
  const Parameters& parameters() const { return parameters_; }
  /// The values may change, but not their number.
  Parameters& parameters() { return parameters_; }
  std::span<const double> omega(int output) const;
  std::optional<int> find_output(std::string_view name) const;
  /// A copy that lacks these outputs.
  Classifier without(std::span<const int> outputs) const;

  /// Gives each output a value in (0, 1). A shorter `outputs` takes only the first ones, and saves the others' work.
  void predict(std::span<const Interval> inputs, std::span<double> outputs) const;
  std::vector<double> predict(std::span<const Interval> inputs) const;
  /// Strongest first.
  std::vector<FiredRule> strongest_rules(std::span<const Interval> inputs, std::size_t count) const;

  /// The derivatives of `weight` times the example's error, summed over the outputs that have a target. `gradient` has
  /// the sizes of parameters().
  void differentiate(std::span<const Interval> inputs, std::span<const Target> targets, Loss loss, double weight,
                     Parameters& gradient) const;

 private:
  struct Signals {
    std::vector<double> distances;  ///< Per term: from its centre to the input's nearest point, in widths.
    std::vector<double> memberships;
    RuleLayer rules;
    std::vector<double> by_strength;
    std::vector<double> by_membership;
  };

  void fire_rules(std::span<const Interval> inputs) const;
  void find_memberships(int input, Interval value) const;
  void differentiate_terms(int input, Parameters& gradient) const;

  Architecture architecture_;
  std::vector<int> first_terms_;
  Parameters parameters_;
  mutable Signals signals_;
};

/// Reads the "classifier" object of docs/classifier.md: a few rules written by hand, or all of a trained one.
Classifier read_classifier(const JsonField& field);

/// JSON text that reads back bit for bit, with no final newline.
std::string to_json_text(const Classifier& classifier);

}  // namespace egret::neurofuzzy
