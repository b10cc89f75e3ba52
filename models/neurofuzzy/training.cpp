#include "models/neurofuzzy/training.hpp"

#include <boost/random/uniform_int_distribution.hpp>
#include <numeric>

#include "models/core/random.hpp"

namespace egret::neurofuzzy {
namespace {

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
