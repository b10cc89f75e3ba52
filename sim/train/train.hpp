#pragma once

#include <filesystem>
#include <iosfwd>

#include "models/neurofuzzy/training.hpp"
#include "sim/train/log_examples.hpp"

namespace egret {

/// The flags of `egret train`.
struct TrainingSpec {
  RunSpec run;
  JobWindow training;
  JobWindow validation;
  neurofuzzy::TrainingOptions options;
  std::filesystem::path out;
  bool plots;
};

/// Trains the model that neuro-fuzzy would start from. Writes it to `spec.out`, and its learning curve and plots beside
/// it. `progress` follows the replay of the log, and `log` is told of the epochs as they end.
void train_on_log(const TrainingSpec& spec, const ProgressListener& progress, std::ostream& log);

/// Trains the resource model of program workloads for the spec's platform.
void train_on_programs(const RunSpec& spec, const std::filesystem::path& out, std::ostream& log);

}  // namespace egret
