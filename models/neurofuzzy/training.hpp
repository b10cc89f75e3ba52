#pragma once

#include <cstdint>
#include <functional>
#include <optional>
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

struct Example {
  std::vector<Interval> inputs;
  std::vector<Target> targets;
  double weight = 1;
};

/// How far a classifier is from a sample, in the terms of the paper's two stopping rules.
struct Errors {
  double worst = 0;  ///< The greatest E = sum over outputs of (y - t)^2 / 2 of any example.
  double mean = 0;   ///< The weighted mean over examples of the sum over outputs of (y - t)^2.
  std::vector<std::optional<double>> by_output;  ///< The weighted mean of (y - t)^2, where there are targets.
};

Errors measure_errors(const Classifier& classifier, std::span<const Example> sample);

struct TrainingOptions {
  LearningOptions learning{};
  int epochs = 20;                      ///< At most.
  std::optional<double> worst_error{};  ///< Stops once Errors::worst is below this.
  std::optional<double> mean_error{};   ///< Stops once Errors::mean is below this.
  /// With a seed, each epoch takes the examples in a new random order.
  std::optional<std::uint64_t> shuffle_seed{};
};

enum class StopReason : std::uint8_t { kWorstError, kMeanError, kEpochs };

struct Epoch {
  int number;  ///< 0 is the classifier as it was given.
  Errors training;
  std::optional<Errors> validation;
};

struct TrainingHistory {
  std::vector<Epoch> epochs;
  StopReason stop = StopReason::kEpochs;
};

/// The paper's steps 1 to 3, repeated until a stopping rule holds. `validation` is only measured, and may be empty.
TrainingHistory train(Classifier& classifier, std::span<const Example> training, std::span<const Example> validation,
                      const TrainingOptions& options, const std::function<void(const Epoch&)>& on_epoch = {});

}  // namespace egret::neurofuzzy
