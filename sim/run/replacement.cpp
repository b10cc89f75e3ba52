#include "sim/run/replacement.hpp"

#include <sys/stat.h>

#include <optional>

#include "models/core/error.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/transaction.hpp"

namespace egret {
namespace {

namespace fs = std::filesystem;

using Inode = std::pair<dev_t, ino_t>;

std::optional<Inode> inode_of(const fs::path& file) {
  struct stat facts{};
  if (stat(file.c_str(), &facts) != 0) return std::nullopt;
  return Inode(facts.st_dev, facts.st_ino);
}

/// A broken link counts.
bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

/// What stands where these files, or their folders, are to go.
FileNames occupants(const fs::path& folder, const FileNames& names) {
  FileNames found;
  std::error_code ignored;
  for (const fs::path& name : names) {
    if (is_taken(folder / name)) found.insert(name);
    for (fs::path above = name.parent_path(); !above.empty(); above = above.parent_path()) {
      if (is_taken(folder / above) && !fs::is_directory(folder / above, ignored)) found.insert(above);
    }
  }
  return found;
}

}  // namespace

void refuse_inputs(const fs::path& folder, const FileNames& files, const InputFiles& inputs) {
  std::set<std::optional<Inode>> read;
  for (const fs::path& input : inputs) read.insert(inode_of(input == "-" ? "/dev/stdin" : input));
  read.erase(std::nullopt);
  for (const fs::path& file : files) {
    if (!read.contains(inode_of(folder / file))) continue;
    throw InputError("{}: it is an input, and would be lost; write somewhere else", (folder / file).string());
  }
}

FileNames Replacement::check(const FileNames& names) const {
  const FileNames present = occupants(folder, names);
  FileNames outdated = earlier(folder);
  refuse_inputs(folder, outdated, inputs);
  refuse_inputs(folder, present, inputs);
  for (const fs::path& name : present) {
    // Looked at once more, since another shard of a sweep may have withdrawn it meanwhile.
    if (outdated.contains(name) || !is_taken(folder / name)) continue;
    throw InputError("{}: it is in the way, and is no earlier output of this command; move it, or write somewhere else",
                     (folder / name).string());
  }
  return outdated;
}

void Replacement::withdraw() const {
  const FileNames outdated = check({});
  const Uninterrupted whole;
  Transaction changes;
  for (const fs::path& name : outdated) changes.remove(folder, name);
  changes.keep();
}

void Replacement::commit(const fs::path& staging) const {
  const FileNames names = files_below(staging);
  const FileNames outdated = check(names);
  const Uninterrupted whole;
  Transaction changes;
  // A manifest goes first and comes last, so that a folder that has one is whole.
  const auto is_manifest = [](const fs::path& name) { return name.filename() == kManifestName; };
  for (const fs::path& name : outdated) {
    if (is_manifest(name)) changes.remove(folder, name);
  }
  for (const fs::path& name : outdated) {
    if (!names.contains(name)) changes.remove(folder, name);
  }
  for (const bool manifests : {false, true}) {
    for (const fs::path& name : names) {
      if (is_manifest(name) == manifests) changes.put(staging / name, folder, name);
    }
  }
  changes.keep();
}

}  // namespace egret
