#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/neurofuzzy/model.hpp"

namespace egret {

/// Any of Egret's model files: an evaluation model, one with its classifier, or several classifiers by name.
struct ModelDocument {
  std::optional<fuzzy::EvaluationModel> evaluation{};
  std::vector<std::pair<std::string, neurofuzzy::Classifier>> classifiers{};
  std::string description{};
  std::vector<neurofuzzy::TrainingRecord> trained_on{};
  std::vector<std::string> written_rules{};  ///< Of the one classifier. Empty: describe() gives its grid's.
  neurofuzzy::NamedNumbers combination{};
  neurofuzzy::NamedNumbers trial_combination{};

  /// For `indicators`, see read_evaluation_model().
  static ModelDocument load(const std::string& file, const std::vector<std::string>& indicators = {});

  /// The convolution structure and the IF-THEN rules.
  std::string describe() const;
  /// Draws the convolution structure and the membership functions, each unless its file name is empty. False if Python
  /// failed, and has said why.
  bool draw(const std::string& structure_file, const std::string& terms_file) const;

  /// The evaluations, outputs and strongest rules for values given as "NAME=VALUE". The rest are unknown.
  std::string evaluate(const std::vector<std::string>& assignments) const;
};

}  // namespace egret
