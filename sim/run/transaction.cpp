#include "sim/run/transaction.hpp"

#include <unistd.h>

#include <boost/range/adaptor/reversed.hpp>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "models/core/file.hpp"

namespace egret {
namespace {

namespace fs = std::filesystem;

thread_local Transaction* innermost_transaction = nullptr;

std::error_code move_file(const fs::path& from, const fs::path& to) {
  std::error_code error;
  if (to.has_parent_path()) fs::create_directories(to.parent_path(), error);
  if (!error) fs::rename(from, to, error);
  // A subfolder may link to another disk.
  if (error == std::errc::cross_device_link && fs::copy_file(from, to, fs::copy_options::overwrite_existing, error))
    fs::remove(from, error);
  return error;
}

}  // namespace

Transaction::Transaction() : outer_(std::exchange(innermost_transaction, this)) {}

Transaction::~Transaction() {
  innermost_transaction = outer_;
  const Uninterrupted whole;
  for (const auto& [folder, name, earlier] : boost::adaptors::reverse(changes_)) {
    std::error_code ignored;
    if (earlier.empty()) {
      fs::remove(folder / name, ignored);
    } else if (!fs::equivalent(earlier, folder / name, ignored) && move_file(earlier, folder / name)) {
      std::fprintf(stderr, "egret: cannot put %s back; it is now %s\n", (folder / name).c_str(), earlier.c_str());
      stores_.clear();  // They stay on the disk.
    }
  }
  tidy();
}

fs::path Transaction::set_aside(const fs::path& folder, const fs::path& name, bool is_overwritten) {
  std::error_code error;
  if (!fs::exists(fs::symlink_status(folder / name, error))) return {};
  if (stores_.empty()) {
    std::string store = fs::absolute(folder / ".egret-earlier-XXXXXX");
    if (mkdtemp(store.data()) == nullptr) throw WriteError(folder / name, {errno, std::generic_category()});
    stores_.try_emplace(store, fs::path(store));
  }
  fs::path earlier = stores_.begin()->first / name;
  fs::create_directories(earlier.parent_path(), error);
  // A second link leaves no moment at which a reader would miss the file. Not every file system has them.
  if (is_overwritten && link((folder / name).c_str(), earlier.c_str()) == 0) return earlier;
  error = move_file(folder / name, earlier);
  if (error == std::errc::no_such_file_or_directory) return {};  // Another shard of a sweep was quicker.
  if (error) throw WriteError(folder / name, error);
  return earlier;
}

void Transaction::remove(const fs::path& folder, const fs::path& name) {
  const Uninterrupted whole;
  if (const fs::path earlier = set_aside(folder, name, false); !earlier.empty())
    changes_.push_back({folder, name, earlier});
}

void Transaction::put(const fs::path& source, const fs::path& folder, const fs::path& name) {
  const Uninterrupted whole;
  changes_.push_back({folder, name, set_aside(folder, name, true)});
  if (const std::error_code error = move_file(source, folder / name)) throw WriteError(folder / name, error);
}

void Transaction::keep() {
  const Uninterrupted whole;
  if (outer_ != nullptr && (holds_earlier_files() || outer_->holds_earlier_files())) {
    outer_->stores_.merge(stores_);
    std::ranges::move(std::exchange(changes_, {}), std::back_inserter(outer_->changes_));
  }
  tidy();
}

/// Removes the hidden folders, and the subfolders that the changes have emptied.
void Transaction::tidy() {
  std::error_code ignored;
  for (const auto& [store, removal] : std::exchange(stores_, {})) fs::remove_all(store, ignored);
  for (const auto& [folder, name, earlier] : std::exchange(changes_, {})) {
    fs::path above = name.parent_path();
    while (!above.empty() && rmdir((folder / above).c_str()) == 0) above = above.parent_path();
  }
}

}  // namespace egret
