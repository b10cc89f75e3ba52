#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "models/neurofuzzy/classifier.hpp"

namespace egret::neurofuzzy {

enum class Method : std::uint8_t {
  /// The paper's (section 4.2): theta -= rate * dE/dtheta, on the squared error.
  kBackprop,
  /// On the cross-entropy, with each parameter's step divided by the root of its summed squared derivatives.
  kAdagrad,
};

/// By Method.
inline std::vector<std::string> method_names() { return {"backprop", "adagrad"}; }

struct LearningOptions {
  Method method = Method::kAdagrad;
  double rate = 0.5;  ///< The paper's eta.

  // The rest is for kAdagrad.
  double shape_share = 0.05;  ///< Of the rate, for a, b, c and d, each of which moves many rules at once.
  double damping = 0.01;      ///< What each sum of squares starts from, so that a rule that hardly fires hardly moves.
  double forgetting = 0;      ///< The part of each sum lost at every step. Above 0, learning never dies down.
};

/// Corrects a classifier one example at a time, without allocating.
class Learner {
 public:
  /// It may then be used with this classifier, or a copy of it.
  explicit Learner(const Classifier& classifier, const LearningOptions& options = {});

  void learn(Classifier& classifier, std::span<const Interval> inputs, std::span<const Target> targets,
             double weight = 1);

 private:
  void descend(std::span<double> values, std::span<const double> gradient, std::span<double> squares,
               double share) const;

  LearningOptions options_;
  Parameters gradient_;
  Parameters squares_;
};

}  // namespace egret::neurofuzzy
