#pragma once

// SIGINT, SIGTERM, SIGHUP and SIGPIPE end a process without running its destructors. This does their work instead.

#include <sys/types.h>

#include <boost/core/noncopyable.hpp>
#include <filesystem>
#include <optional>

namespace egret {

/// From now on, those signals clean up before they end the process. One that is ignored or handled stays so.
void watch_interruptions();

/// Postpones an interruption while it lives.
class Uninterrupted : boost::noncopyable {
 public:
  Uninterrupted();
  ~Uninterrupted();
};

/// What an interruption clears away while this object lives. Children go first, since they may write in the folders.
class OnInterruption : boost::noncopyable {
 public:
  /// Sends `signal` to the child, and waits for its end.
  OnInterruption(pid_t child, int signal);
  /// Removes the folder.
  explicit OnInterruption(std::filesystem::path folder);
  ~OnInterruption();

  /// Safe in a signal handler.
  static void clean_up();

 private:
  void enlist();

  pid_t owner_ = 0;  ///< A fork inherits the list, but not the duties.
  pid_t child_ = 0;
  int signal_ = 0;
  std::filesystem::path folder_;
  OnInterruption* next_ = nullptr;
};

/// A hidden folder that goes with this object, or with an interruption.
class ScratchFolder : boost::noncopyable {
 public:
  /// Also removes those that killed processes of this machine left in `parent`. Failure is a filesystem_error.
  explicit ScratchFolder(const std::filesystem::path& parent);
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::optional<OnInterruption> removal_;
};

}  // namespace egret
