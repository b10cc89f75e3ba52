#pragma once

#include <filesystem>
#include <optional>

#include "sim/run/file_kind.hpp"
#include "sim/run/result_folder.hpp"

namespace egret {

/// One file that the user names. It appears whole or not at all, and replaces only one of its kind that Egret wrote. A
/// device, a pipe or an empty file has nothing to lose, and is written in place.
class SingleFile {
 public:
  /// A destination that is an input, is another's or cannot be written is an InputError.
  SingleFile(const std::filesystem::path& destination, FileKind kind, InputFiles inputs = {});
  /// Refuses the same now, for a file that is written later.
  static void claim(const std::filesystem::path& destination, FileKind kind) {
    const SingleFile trial(destination, kind);
  }

  /// Where to write.
  const std::filesystem::path& path() const { return path_; }
  void commit();

 private:
  std::optional<ResultFolder> folder_;
  std::filesystem::path path_;
};

}  // namespace egret
