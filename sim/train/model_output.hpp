#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/fuzzy/json_text.hpp"
#include "sim/run/single_file.hpp"
#include "sim/world/run_spec.hpp"

namespace egret {

/// A file of text that appears whole or not at all.
class StagedFile {
 public:
  /// What SingleFile refuses is an InputError, before any work is spent on the contents.
  explicit StagedFile(const std::filesystem::path& destination, FileKind kind = FileKind::kAny, InputFiles inputs = {})
      : file_(destination, kind, std::move(inputs)) {}

  /// Where it is written until commit().
  const std::filesystem::path& path() const { return file_.path(); }
  void commit(std::string_view contents);

 private:
  SingleFile file_;
};

/// An InputError if the run reads `out`.
void refuse_overwriting(const std::filesystem::path& out, const RunSpec& spec);

/// " (workload.load=0.9, seed 1)": what shaped the jobs that a model learned from. Empty if nothing did.
std::string workload_settings_text(const RunSpec& spec);

struct ModelPicture {
  std::string kind;  ///< A function of scripts/egret/model_plots.py: structure, terms or learning.
  std::filesystem::path file;
  FileKind replaces = FileKind::kPicture;
};

/// Draws them from `data`. False if Python failed, and has said why.
bool draw_model_pictures(const fuzzy::json_text::Members& data, const std::vector<ModelPicture>& pictures);

}  // namespace egret
