#pragma once

#include <filesystem>
#include <optional>

#include "sim/output/jobs_file.hpp"
#include "sim/world/inputs.hpp"

namespace egret {

/// Writes every file of a run but its manifest.
class ResultWriter {
 public:
  ResultWriter(const RunSpec& spec, const Inputs& inputs, std::filesystem::path folder);

  /// See JobsFile::write_ahead().
  void write_ahead(const Outcome& so_far) {
    if (jobs_) jobs_->write_ahead(so_far, &summary_);
  }
  void finish(const Outcome& outcome);

 private:
  const RunSpec& spec_;
  const Inputs& inputs_;
  std::filesystem::path folder_;
  Summary summary_;  ///< Before the file, whose thread adds to it.
  std::optional<JobsFile> jobs_;
};

}  // namespace egret
