#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "models/core/json.hpp"
#include "models/core/parameter.hpp"

namespace egret {

/// Notes in a finished run's manifest which of its settings were read.
void record_reads(const Settings& settings, Json& manifest);

/// Finds the settings that none of several runs read, from their manifests.
class UnreadSettings {
 public:
  /// A finished run that was given the parameters `names`.
  void add(const std::vector<std::string>& names, const std::filesystem::path& run_folder);
  /// One that failed, and might have read them yet.
  void add_unfinished(const std::vector<std::string>& names);

  std::vector<std::string> notices() const;

 private:
  std::map<std::string, bool> was_read_;
};

}  // namespace egret
