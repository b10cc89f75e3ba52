#include "models/neurofuzzy/training.hpp"

#include <boost/random/uniform_int_distribution.hpp>
#include <cmath>
#include <numeric>

#include "models/core/random.hpp"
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

/// std::shuffle differs between standard libraries.
void shuffle_order(std::vector<std::size_t>& order, Random& random) {
  for (std::size_t size = order.size(); size > 1; --size) {
    std::swap(order[size - 1], order[boost::random::uniform_int_distribution<std::size_t>(0, size - 1)(random)]);
  }
}

std::optional<StopReason> reason_to_stop(const Epoch& epoch, const TrainingOptions& options) {
  if (options.worst_error && epoch.training.worst < *options.worst_error) return StopReason::kWorstError;
  if (options.mean_error && epoch.training.mean < *options.mean_error) return StopReason::kMeanError;
  if (epoch.number >= options.epochs) return StopReason::kEpochs;
  return std::nullopt;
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

Errors measure_errors(const Classifier& classifier, std::span<const Example> sample) {
  const std::size_t count = classifier.architecture().outputs.size();
  std::vector<double> outputs(count), squares(count), weights(count);
  Errors errors;
  double total_weight = 0;
  for (const Example& example : sample) {
    classifier.predict(example.inputs, outputs);
    double sum = 0;
    for (std::size_t output = 0; output < count; ++output) {
      if (!example.targets[output]) continue;
      const double miss = outputs[output] - *example.targets[output];
      sum += miss * miss;
      squares[output] += example.weight * miss * miss;
      weights[output] += example.weight;
    }
    errors.worst = std::max(errors.worst, sum / 2);
    total_weight += example.weight;
  }
  for (std::size_t output = 0; output < count; ++output) {
    errors.by_output.emplace_back();
    if (weights[output] == 0) continue;
    errors.by_output.back() = squares[output] / weights[output];
    errors.mean += squares[output] / total_weight;
  }
  return errors;
}

TrainingHistory train(Classifier& classifier, std::span<const Example> training, std::span<const Example> validation,
                      const TrainingOptions& options, const std::function<void(const Epoch&)>& on_epoch) {
  Learner learner(classifier, options.learning);
  Random random = make_random(options.shuffle_seed.value_or(0), "training order");
  std::vector<std::size_t> order(training.size());
  std::iota(order.begin(), order.end(), 0);

  TrainingHistory history;
  for (int number = 0;; ++number) {
    history.epochs.push_back({number, measure_errors(classifier, training), std::nullopt});
    Epoch& epoch = history.epochs.back();
    if (!validation.empty()) epoch.validation = measure_errors(classifier, validation);
    if (on_epoch) on_epoch(epoch);
    if (const auto reason = reason_to_stop(epoch, options)) {
      history.stop = *reason;
      return history;
    }
    if (options.shuffle_seed) shuffle_order(order, random);
    for (const std::size_t i : order)
      learner.learn(classifier, training[i].inputs, training[i].targets, training[i].weight);
  }
}

}  // namespace egret::neurofuzzy
