#pragma once

#include <boost/core/noncopyable.hpp>
#include <filesystem>
#include <map>
#include <vector>

#include "sim/system/interruption.hpp"

namespace egret {

/// Changes to files, which the destructor undoes unless keep() is called. Until then the earlier files wait in a hidden
/// folder on their own disk, so undoing needs no free space. An interruption keeps the changes.
class Transaction : boost::noncopyable {
 public:
  Transaction();
  ~Transaction();

  /// `name` starts at `folder`. Failure is a WriteError.
  void remove(const std::filesystem::path& folder, const std::filesystem::path& name);
  /// Moves `source` there, in one step, over any earlier file.
  void put(const std::filesystem::path& source, const std::filesystem::path& folder, const std::filesystem::path& name);
  /// Within another transaction, the changes become that one's, unless neither has an earlier file to lose.
  void keep();
  bool holds_earlier_files() const { return !stores_.empty(); }

 private:
  struct Change {
    std::filesystem::path folder;
    std::filesystem::path name;
    std::filesystem::path earlier;  ///< Where the earlier file waits. Empty if there was none.
  };

  std::filesystem::path set_aside(const std::filesystem::path& folder, const std::filesystem::path& name,
                                  bool is_overwritten);
  void tidy();

  Transaction* outer_;
  std::vector<Change> changes_;
  std::map<std::filesystem::path, OnInterruption> stores_;  ///< The hidden folders.
};

}  // namespace egret
