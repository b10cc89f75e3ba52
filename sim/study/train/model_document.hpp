#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/fuzzy/json_text.hpp"
#include "models/neurofuzzy/model.hpp"
#include "sim/run/result_folder.hpp"
#include "sim/world/run_spec.hpp"

namespace egret {

void commit_text(SingleFile& file, std::string_view contents);

/// An InputError if the run reads `out`.
void refuse_overwriting(const std::filesystem::path& out, const RunSpec& spec);

/// " (workload.load=0.9, seed 1)": what shaped the jobs that a model learned from. Empty if nothing did.
std::string workload_settings_text(const RunSpec& spec);

struct ModelPicture {
  std::string kind;  ///< A function of scripts/egret/model_plots.py: structure, terms or learning.
  std::filesystem::path file;
};

/// Draws them from `data`. False if Python failed, and has said why.
bool draw_model_pictures(const fuzzy::json_text::Members& data, const std::vector<ModelPicture>& pictures);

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
