#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "models/core/json.hpp"
#include "models/program/program.hpp"

namespace egret {

/// By its extension: C, C++ or CUDA.
bool is_source(const std::filesystem::path& file);
/// A JSON file as it is, or what the analyzer makes of a source.
JsonField load_description(const std::filesystem::path& file);

bool is_wfformat(const JsonField& root);

/// The cores of the machines on which the workflow was recorded. 0 when it does not say.
int wfformat_cores(const JsonField& root);

/// A program description or a WfFormat workflow.
program::Program read_any_program(const JsonField& root, const std::string& default_name);

/// Collects the descriptions that a list of programs or a map refers to. Each file is read once.
class DescriptionLibrary {
 public:
  /// Relative paths start at the folder of `file`.
  explicit DescriptionLibrary(const std::filesystem::path& file) : folder_(file.parent_path()) {}

  /// `reference` is a description, or the path of one. Returns its index.
  std::size_t add(const JsonField& reference);
  std::vector<program::Program>& descriptions() { return descriptions_; }

 private:
  std::filesystem::path folder_;
  std::map<std::string, std::size_t> by_path_;
  std::vector<program::Program> descriptions_;
};

/// The description files that a list of programs or a map names, which are inputs of a run as much as the file itself.
/// Empty for any other file.
std::vector<std::filesystem::path> referenced_descriptions(const std::filesystem::path& file);

}  // namespace egret
