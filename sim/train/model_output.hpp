#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/fuzzy/json_text.hpp"
#include "sim/engine/run_spec.hpp"

namespace egret {

/// A file that appears whole or not at all, so that a model may be written over the one it came from.
class StagedFile {
 public:
  /// A destination that cannot be written is an InputError, before any work is spent on its contents.
  explicit StagedFile(std::filesystem::path destination);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  /// A hidden file beside the destination, removed with this object.
  const std::filesystem::path& path() const { return staging_; }
  void commit(std::string_view contents);

 private:
  std::filesystem::path destination_;
  std::filesystem::path staging_;
};

/// An InputError if `out` is the run's workload or platform.
void refuse_overwriting(const std::filesystem::path& out, const RunSpec& spec);

/// " (workload.load=0.9, seed 1)": what shaped the jobs that a model learned from. Empty if nothing did.
std::string workload_settings_text(const RunSpec& spec);

struct ModelPicture {
  std::string kind;  ///< A function of scripts/egret/model_plots.py: structure, terms or learning.
  std::filesystem::path file;
};

/// Draws them from `data`. False if Python failed, and has said why.
bool draw_model_pictures(const fuzzy::json_text::Members& data, const std::vector<ModelPicture>& pictures);

}  // namespace egret
