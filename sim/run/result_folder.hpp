#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/run/replacement.hpp"
#include "sim/system/scratch_folder.hpp"

namespace egret {

/// A folder that appears whole or not at all. Files are written to a hidden one, which commit() moves into place, and
/// which the destructor or an interruption removes.
class ResultFolder {
 public:
  /// A destination that cannot be written is an InputError.
  explicit ResultFolder(Replacement replacement);
  /// In the place of an earlier run, with its report and plots.
  explicit ResultFolder(const std::filesystem::path& destination, InputFiles inputs = {});

  /// Where to write.
  const std::filesystem::path& path() const { return staging_.path(); }
  /// Where it goes.
  const std::filesystem::path& destination() const { return replacement_.folder; }
  /// The names of what has been written, sorted.
  std::vector<std::string> contents() const;

  /// Refuses now what commit() would refuse for these files, before work is spent on them.
  void claim(const FileNames& names) const { replacement_.check(names); }
  /// Replaces the earlier output, and leaves any other file alone. One that is in the way is an InputError, and
  /// nothing changes.
  void commit();

 private:
  Replacement replacement_;
  std::filesystem::path resolved_;  ///< The destination, without links or dots.
  ScratchFolder staging_;
};

}  // namespace egret
