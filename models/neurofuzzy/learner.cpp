#include "models/neurofuzzy/learner.hpp"

#include <cmath>

#include "models/neurofuzzy/vectors.hpp"

namespace egret::neurofuzzy {
namespace {

EGRET_WIDE void take_adagrad_step(std::span<double> values, std::span<const double> gradient, std::span<double> squares,
                                  const LearningOptions& options, double rate) {
  const double kept = 1 - options.forgetting;
  const double least = options.forgetting * options.damping;
  for (std::size_t i = 0; i < values.size(); ++i) {
    squares[i] = kept * squares[i] + least + gradient[i] * gradient[i];
    values[i] -= rate * gradient[i] / std::sqrt(squares[i]);
  }
}

}  // namespace

Learner::Learner(const Classifier& classifier, const LearningOptions& options)
    : options_(options), gradient_(classifier.parameters()), squares_(gradient_) {
  for (auto* squares : {&squares_.a, &squares_.b, &squares_.omega, &squares_.c, &squares_.d}) {
    std::ranges::fill(*squares, options.damping);
  }
}

void Learner::learn(Classifier& classifier, std::span<const Interval> inputs, std::span<const Target> targets,
                    double weight) {
  const Loss loss = options_.method == Method::kBackprop ? Loss::kSquared : Loss::kCrossEntropy;
  classifier.differentiate(inputs, targets, loss, weight, gradient_);

  Parameters& values = classifier.parameters();
  for (const auto kind : {&Parameters::a, &Parameters::b, &Parameters::c, &Parameters::d}) {
    descend(values.*kind, gradient_.*kind, squares_.*kind, options_.shape_share);
  }
  for (double& width : values.b) width = std::max(width, Classifier::kLeastWidth);

  const std::size_t rules = classifier.omega(0).size();
  for (std::size_t output = 0; output < targets.size(); ++output) {
    const auto of_output = [&](Parameters& all) { return std::span(all.omega).subspan(output * rules, rules); };
    if (targets[output]) descend(of_output(values), of_output(gradient_), of_output(squares_), 1);
  }
}

void Learner::descend(std::span<double> values, std::span<const double> gradient, std::span<double> squares,
                      double share) const {
  if (options_.method == Method::kBackprop) {
    as_array(values) -= options_.rate * as_const_array(gradient);
    return;
  }
  take_adagrad_step(values, gradient, squares, options_, options_.rate * share);
}

}  // namespace egret::neurofuzzy
