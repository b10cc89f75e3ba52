#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "sim/run/own_files.hpp"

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

}  // namespace egret
