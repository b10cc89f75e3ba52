#include "sim/run/result_folder.hpp"

#include <sys/stat.h>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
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

[[noreturn]] void refuse_destination(const fs::path& destination, std::error_code error) {
  if (error == std::errc::no_space_on_device || error.value() == EDQUOT) throw WriteError(destination, error);
  throw InputError("{}: cannot write there ({}); choose another place", destination.string(), error.message());
}

fs::path resolve_destination(const fs::path& destination) {
  if (destination.empty()) throw InputError("--out is empty; name a folder");
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(destination), error);
  if (error) refuse_destination(destination, error);
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

/// In the nearest folder that exists, so that it is on the destination's disk.
ScratchFolder staging_for(const fs::path& destination) {
  try {
    fs::path existing = destination;
    while (!fs::exists(existing)) existing = existing.parent_path();
    if (!fs::is_directory(existing)) throw InputError("{}: this is a file; name a folder instead", existing.string());
    return ScratchFolder(existing);
  } catch (const fs::filesystem_error& error) {
    refuse_destination(destination, error.code());
  }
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

ResultFolder::ResultFolder(Replacement replacement)
    : replacement_(std::move(replacement)),
      resolved_(resolve_destination(replacement_.folder)),
      staging_(staging_for(resolved_)) {
  // Messages keep the user's spelling, unless it passes through a folder that is not there, as "new/../old" does.
  if (!fs::exists(replacement_.folder)) replacement_.folder = resolved_;
}

ResultFolder::ResultFolder(const fs::path& destination, InputFiles inputs)
    : ResultFolder(Replacement{destination,
                               [](const fs::path& folder) { return with_drawings(folder, run_files(folder)); },
                               std::move(inputs)}) {}

void ResultFolder::commit() {
  const Uninterrupted whole;
  if (fs::exists(resolved_)) return replacement_.commit(path());
  std::error_code error;
  fs::create_directories(resolved_.parent_path(), error);
  if (!error) fs::rename(path(), resolved_, error);
  if (error) throw WriteError(destination(), error);
}

SingleFile::SingleFile(const std::filesystem::path& destination, FileKind kind, InputFiles inputs)
    : path_(destination) {
  std::error_code ignored;
  if (!destination.has_filename() || fs::is_directory(destination, ignored)) {
    throw InputError("{} is not a plain file; name the file to write", quote(destination.string()));
  }
  refuse_inputs("", {destination}, inputs);
  if (fs::is_other(destination, ignored) || fs::file_size(destination, ignored) == 0) return;

  // A link is kept, and its target replaced.
  const fs::path target = fs::is_regular_file(destination, ignored) && fs::is_symlink(destination)
                              ? fs::canonical(destination)
                              : fs::absolute(destination);
  const fs::path name = target.filename();
  const auto earlier = [=](const fs::path& folder) {
    return is_own_file(folder / name, kind) ? FileNames{name} : FileNames{};
  };
  folder_.emplace(Replacement{target.parent_path(), earlier, std::move(inputs)});
  folder_->claim({name});
  path_ = folder_->path() / name;
}

void SingleFile::commit() {
  if (folder_) folder_->commit();
}

}  // namespace egret
