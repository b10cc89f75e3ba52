#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "models/fuzzy/evaluation_model.hpp"
#include "models/neurofuzzy/training.hpp"
#include "sim/world/run_spec.hpp"

namespace egret {

/// A stretch of a workload's jobs in order of submission, in percent of their number.
struct JobWindow {
  double from;
  double to;

  /// Reads the "FROM:TO" given to `flag`.
  static JobWindow parse(std::string_view flag, std::string_view text);
};

struct LogSample {
  std::vector<neurofuzzy::Example> examples;  ///< In the order in which their jobs ended.
  std::string jobs;                           ///< Such as "jobs 1 to 700 of 1000".
};

struct LogExamples {
  LogSample training;
  LogSample validation;
};

/// Replays the workload under neuro-fuzzy, which a process can do once. Each job gives an example: its evaluations when
/// it started, and how it ended. A job that ended after the validation window began is left out of the training.
LogExamples collect_examples(const RunSpec& spec, JobWindow training, JobWindow validation,
                             const ProgressListener& progress);

/// Replays the workload under EASY, and gives the indicators that the model uses as each job started.
std::vector<std::vector<fuzzy::Interval>> collect_indicators(const RunSpec& spec, const fuzzy::EvaluationModel& model);

}  // namespace egret
