#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace egret {

/// A folder that appears whole or not at all. Files are written to a hidden one, which commit() moves into place and
/// the destructor removes.
class ResultFolder {
 public:
  /// A destination that cannot be written is an InputError.
  explicit ResultFolder(const std::filesystem::path& destination);
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;
  ~ResultFolder();

  /// Where to write.
  const std::filesystem::path& path() const { return staging_; }
  /// The names of what has been written, sorted.
  std::vector<std::string> contents() const;

  /// In a destination that exists, this replaces the files of the same names and those that its manifest.json lists.
  /// Any other file there is left alone.
  void commit();

 private:
  std::filesystem::path destination_;
  std::filesystem::path staging_;
};

}  // namespace egret
