#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "models/neurofuzzy/learner.hpp"

namespace egret::neurofuzzy {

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
