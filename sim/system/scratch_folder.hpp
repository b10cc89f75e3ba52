#pragma once

#include <filesystem>
#include <optional>

#include "sim/system/interruption.hpp"

namespace egret {

/// A hidden folder that goes with this object, or with an interruption.
class ScratchFolder {
 public:
  /// Also removes those that killed processes of this machine left in `parent`. Failure is a filesystem_error.
  explicit ScratchFolder(const std::filesystem::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::optional<OnInterruption> removal_;
};

}  // namespace egret
