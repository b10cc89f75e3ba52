#include "models/neurofuzzy/classifier.hpp"
#include "models/neurofuzzy/vectors.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>
#include <numbers>

namespace egret::neurofuzzy {
namespace {

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// From the derivative by an output's sum to those by its weights and by the rules' strengths.
EGRET_WIDE void spread_slope(double by_sum, std::span<const double> strengths, std::span<const double> omega,
                             std::span<double> by_omega, std::span<double> by_strength) {
  for (std::size_t rule = 0; rule < strengths.size(); ++rule) {
    by_omega[rule] = by_sum * strengths[rule];
    by_strength[rule] += by_sum * omega[rule];
  }
}

}  // namespace

Classifier::Classifier(Architecture architecture)
    : architecture_(std::move(architecture)),
      first_terms_(architecture_.first_terms()),
      signals_{std::vector<double>(first_terms_.back()), std::vector<double>(first_terms_.back()),
               RuleLayer(architecture_), std::vector<double>(architecture_.rule_count()),
               std::vector<double>(first_terms_.back())} {
  for (int input = 0; input < architecture_.input_count(); ++input) {
    const double gaps = architecture_.term_count(input) - 1;
    for (int term = 0; term < architecture_.term_count(input); ++term) {
      parameters_.a.push_back(term / gaps);
      parameters_.b.push_back(1 / (gaps * std::sqrt(8 * std::numbers::ln2)));
    }
  }
  parameters_.omega.assign(architecture_.outputs.size() * architecture_.rule_count(), 0);
  parameters_.c.assign(architecture_.outputs.size(), 0);
  parameters_.d.assign(architecture_.outputs.size(), 1);
}

std::span<const double> Classifier::omega(int output) const {
  const std::size_t rules = signals_.by_strength.size();
  return std::span(parameters_.omega).subspan(output * rules, rules);
}

std::optional<int> Classifier::find_output(std::string_view name) const {
  const auto found = std::ranges::find(architecture_.outputs, name);
  if (found == architecture_.outputs.end()) return std::nullopt;
  return static_cast<int>(found - architecture_.outputs.begin());
}

Classifier Classifier::without(std::span<const int> outputs) const {
  Architecture smaller = architecture_;
  smaller.outputs.clear();
  Parameters kept{.a = parameters_.a, .b = parameters_.b, .omega = {}, .c = {}, .d = {}};
  for (int output = 0; output < architecture_.output_count(); ++output) {
    if (std::ranges::count(outputs, output) > 0) continue;
    smaller.outputs.push_back(architecture_.outputs[output]);
    kept.omega.insert(kept.omega.end(), omega(output).begin(), omega(output).end());
    kept.c.push_back(parameters_.c[output]);
    kept.d.push_back(parameters_.d[output]);
  }
  Classifier copy(std::move(smaller));
  copy.parameters_ = std::move(kept);
  return copy;
}

// Layer 1: mu = exp(-(x - a)^2 / 2b^2). An interval's membership is the possibility that it is the term: the greatest
// membership of its points, which the point nearest to the centre has.
void Classifier::find_memberships(int input, Interval value) const {
  const int first = first_terms_[input];
  const int end = first_terms_[input + 1];
  double least_square = std::numeric_limits<double>::infinity();
  for (int term = first; term < end; ++term) {
    const double centre = parameters_.a[term];
    const double distance = (std::max(value.low, std::min(centre, value.high)) - centre) / parameters_.b[term];
    signals_.distances[term] = distance;
    least_square = std::min(least_square, distance * distance);
  }
  // Normalizing cancels a common factor. Taking out the greatest membership keeps the sum from vanishing.
  const double shift = architecture_.normalize ? least_square : 0;
  double sum = 0;
  for (int term = first; term < end; ++term) {
    const double exponent = (shift - signals_.distances[term] * signals_.distances[term]) / 2;
    signals_.memberships[term] = exponent == 0 ? 1 : std::exp(exponent);
    sum += signals_.memberships[term];
  }
  if (!architecture_.normalize) return;
  for (int term = first; term < end; ++term) signals_.memberships[term] /= sum;
}

void Classifier::fire_rules(std::span<const Interval> inputs) const {
  assert(inputs.size() == architecture_.inputs.size());
  for (int input = 0; input < std::ssize(inputs); ++input) find_memberships(input, inputs[input]);
  signals_.rules.fire(signals_.memberships);
}

// Layer 3: S = sum of omega beta. Layer 4: y = 1 / (1 + exp(-d (S - c))).
void Classifier::predict(std::span<const Interval> inputs, std::span<double> outputs) const {
  assert(outputs.size() <= architecture_.outputs.size());
  fire_rules(inputs);
  for (int output = 0; output < std::ssize(outputs); ++output) {
    const double sum = dot(omega(output), signals_.rules.strengths());
    outputs[output] = sigmoid(parameters_.d[output] * (sum - parameters_.c[output]));
  }
}

std::vector<double> Classifier::predict(std::span<const Interval> inputs) const {
  std::vector<double> outputs(architecture_.outputs.size());
  predict(inputs, outputs);
  return outputs;
}

std::vector<FiredRule> Classifier::strongest_rules(std::span<const Interval> inputs, std::size_t count) const {
  fire_rules(inputs);
  std::vector<FiredRule> fired;
  for (const double strength : signals_.rules.strengths()) fired.push_back({static_cast<int>(fired.size()), strength});
  std::ranges::sort(fired, {}, [](const FiredRule& one) { return std::pair(-one.strength, one.rule); });
  fired.resize(std::min(count, fired.size()));
  return fired;
}

void Classifier::differentiate(std::span<const Interval> inputs, std::span<const Target> targets, Loss loss,
                               double weight, Parameters& gradient) const {
  assert(targets.size() == architecture_.outputs.size());
  fire_rules(inputs);
  const std::span strengths = signals_.rules.strengths();
  std::ranges::fill(signals_.by_strength, 0);
  for (int output = 0; output < std::ssize(targets); ++output) {
    const auto by_omega = std::span(gradient.omega).subspan(output * strengths.size(), strengths.size());
    if (!targets[output]) {
      gradient.c[output] = gradient.d[output] = 0;
      std::ranges::fill(by_omega, 0);
      continue;
    }
    const double excess = dot(omega(output), strengths) - parameters_.c[output];
    const double y = sigmoid(parameters_.d[output] * excess);
    const double miss = weight * (y - *targets[output]);
    const double by_exponent = loss == Loss::kSquared ? miss * y * (1 - y) : miss;
    const double by_sum = by_exponent * parameters_.d[output];
    gradient.c[output] = -by_sum;
    gradient.d[output] = by_exponent * excess;
    spread_slope(by_sum, strengths, omega(output), by_omega, signals_.by_strength);
  }
  signals_.rules.propagate_back(signals_.memberships, signals_.by_strength, signals_.by_membership);
  for (int input = 0; input < std::ssize(inputs); ++input) differentiate_terms(input, gradient);
}

void Classifier::differentiate_terms(int input, Parameters& gradient) const {
  const int first = first_terms_[input];
  const int end = first_terms_[input + 1];
  double by_scale = 0;  // Under normalization, what one term gains the input's terms lose together.
  if (architecture_.normalize) {
    for (int term = first; term < end; ++term) by_scale += signals_.by_membership[term] * signals_.memberships[term];
  }
  for (int term = first; term < end; ++term) {
    const double by_exponent = (signals_.by_membership[term] - by_scale) * signals_.memberships[term];
    gradient.a[term] = by_exponent * signals_.distances[term] / parameters_.b[term];
    gradient.b[term] = gradient.a[term] * signals_.distances[term];
  }
}

}  // namespace egret::neurofuzzy
