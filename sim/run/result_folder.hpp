#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "sim/run/own_files.hpp"
#include "sim/system/interruption.hpp"

namespace egret {

using InputFiles = std::vector<std::filesystem::path>;

/// An InputError if one of `files`, which start at `folder`, is an input under any name or link.
void refuse_inputs(const std::filesystem::path& folder, const FileNames& files, const InputFiles& inputs);

/// The rule by which every command writes: it replaces or removes Egret's earlier output only, and never an input.
struct Replacement {
  std::filesystem::path folder;
  /// Finds the earlier output in a folder. It is asked anew each time, since a run may take hours.
  std::function<FileNames(const std::filesystem::path&)> earlier;
  InputFiles inputs{};

  /// Returns the earlier output. An InputError if an input is among it, or another file stands where one of `names`
  /// is to go.
  FileNames check(const FileNames& names) const;
  /// Checks, and removes the earlier output.
  void withdraw() const;
  /// Checks, and moves the files of `staging` into the place of the earlier output: all of them, or none.
  void commit(const std::filesystem::path& staging) const;
};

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
