#include "sim/run/result_folder.hpp"

#include <algorithm>

#include "models/core/write_error.hpp"

namespace egret {
namespace {

namespace fs = std::filesystem;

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

std::vector<std::string> ResultFolder::contents() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(path())) names.push_back(entry.path().filename().string());
  std::ranges::sort(names);
  return names;
}

void ResultFolder::commit() {
  const Uninterrupted whole;
  if (fs::exists(resolved_)) return replacement_.commit(path());
  std::error_code error;
  fs::create_directories(resolved_.parent_path(), error);
  if (!error) fs::rename(path(), resolved_, error);
  if (error) throw WriteError(destination(), error);
}

}  // namespace egret
