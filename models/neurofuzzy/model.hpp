#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "models/core/json.hpp"
#include "models/fuzzy/evaluation_model.hpp"
#include "models/neurofuzzy/classifier.hpp"

namespace egret::neurofuzzy {

/// One round of training that a model has had.
struct TrainingRecord {
  std::string workload;  ///< The file's name, without its folder.
  std::string sha256;    ///< Of the file.
  std::string window;    ///< Which of its jobs, in words.
  std::string method;
  std::int64_t examples = 0;
  std::int64_t epochs = 0;
};

using NamedNumbers = std::map<std::string, double>;

inline constexpr std::string_view kCombinationKey = "combination";
inline constexpr std::string_view kTrialCombinationKey = "combination_with_trials";

/// The paper's neural-fuzzy analysis module. A classifier means nothing without the evaluation that feeds it, so one
/// file holds both. The classifier's inputs are the evaluation's characteristics, in the same order.
struct Model {
  fuzzy::EvaluationModel evaluation;
  Classifier classifier;
  std::string description{};
  std::vector<TrainingRecord> trained_on{};  ///< Oldest first.
  NamedNumbers combination{};                ///< The constants of the step that uses its outputs.
  NamedNumbers trial_combination{};          ///< Those that take their place where there are trial runs.

  /// Evaluates the indicators and classifies the results.
  std::vector<double> predict(std::span<const Interval> indicators) const {
    return classifier.predict(evaluation.evaluate(indicators));
  }
};

/// Reads the format of docs/classifier.md. For `indicators`, see read_evaluation_model().
Model read_model(const JsonField& file, const std::vector<std::string>& indicators = {});

/// The text of a file that reads back bit for bit.
std::string to_json_text(const Model& model);

}  // namespace egret::neurofuzzy
