#include "sim/run/result_folder.hpp"

#include <unistd.h>

#include <algorithm>

#include "models/core/error.hpp"
#include "sim/run/manifest.hpp"

namespace egret {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename().string());
  std::ranges::sort(names);
  return names;
}

/// The manifest goes first and comes last, so that a folder that has one is whole.
void move_into_place(const fs::path& from, const fs::path& to) {
  if (!fs::is_directory(from) || !fs::is_directory(to)) {
    fs::create_directories(to.parent_path());
    fs::rename(from, to);
    return;
  }
  if (fs::exists(from / kManifestName)) {
    const auto outdated = files_in_manifest(to / kManifestName);
    fs::remove(to / kManifestName);
    for (const std::string& name : outdated) fs::remove(to / fs::path(name).filename());
  }
  auto names = names_in(from);
  std::ranges::stable_partition(names, [](const std::string& name) { return name != kManifestName; });
  for (const std::string& name : names) move_into_place(from / name, to / name);
}

}  // namespace

ResultFolder::ResultFolder(const fs::path& destination) {
  if (destination.empty()) throw InputError("--out is empty; name a folder");
  std::error_code error;
  destination_ = fs::weakly_canonical(fs::absolute(destination), error);
  if (!destination_.has_filename()) destination_ = destination_.parent_path();
  fs::path existing = destination_;
  while (!error && !fs::exists(existing, error)) existing = existing.parent_path();
  if (!error && !fs::is_directory(existing)) {
    throw InputError("{}: this is a file; give --out a folder", existing.string());
  }
  // Machines that share a file system may share a process id.
  for (int attempt = 0; !error; ++attempt) {
    staging_ = existing / fmt::format(".egret-partial-{}-{}", getpid(), attempt);
    if (fs::create_directory(staging_, error)) return;
  }
  if (error == std::errc::no_space_on_device) throw SimulationError("{}: {}", destination.string(), error.message());
  throw InputError("{}: cannot write there ({}); give --out another folder", destination.string(), error.message());
}

ResultFolder::~ResultFolder() {
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
}

std::vector<std::string> ResultFolder::contents() const { return names_in(staging_); }

void ResultFolder::commit() { move_into_place(staging_, destination_); }

}  // namespace egret
