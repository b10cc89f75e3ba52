#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <string>
#include <string_view>

#include "models/core/parameter.hpp"
#include "models/neurofuzzy/training.hpp"
#include "sim/simgrid/hosts.hpp"
#include "sim/world/inputs.hpp"
#include "sim/world/run_spec.hpp"

namespace egret {

/// A stretch of a workload's jobs in order of submission, in percent of their number.
struct JobWindow {
  double from = 0;
  double to = 100;

  /// Reads the "FROM:TO" given to `flag`.
  static JobWindow parse(std::string_view flag, std::string_view text);
};

/// The flags of `egret train`.
struct TrainingSpec {
  RunSpec run;
  JobWindow training;
  JobWindow validation;
  neurofuzzy::TrainingOptions options;
  std::filesystem::path out;
  bool plots = false;
  bool is_for_sizes = false;  ///< On a log: the model of sizes, and not that of run times.
};

/// With `wants_flexible`, it makes all jobs of a log moldable unless the run has flexible ones.
Inputs load_inputs_to_learn_from(RunSpec& spec, bool wants_flexible);

/// Trains the model that neuro-fuzzy would start from. Writes it to `spec.out`, and its learning curve and plots beside
/// it. `progress` follows the replay of the log, and `log` is told of the epochs as they end.
void train_on_log(const TrainingSpec& spec, Inputs& inputs, const ProgressListener& progress, std::ostream& log);

/// Trains the resource model of programs. It goes on from the present one with the programs of `inputs`, or if that is
/// null starts afresh with generated ones.
void train_on_programs(const TrainingSpec& spec, const Inputs* inputs, std::ostream& log);

/// Labels the programs' subprograms by simulating every class and width, and trains a classifier for each strategy.
/// Writes to `log` how far its choices are from the best on other programs. Returns the text of the file for
/// `programs.model`. `own` is null for generated programs.
std::string train_resource_model(Hosts& hosts, const TrainingSpec& spec, const ProgramSet* own, std::ostream& log);

/// Writes to `out` the model of `file` with each coherence measured on the spec's workload. Returns a report of the
/// changes and of the new convolution structure.
std::string estimate_log_coherence(const std::string& file, RunSpec& spec, const std::filesystem::path& out);

}  // namespace egret
