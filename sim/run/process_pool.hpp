#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/core/job.hpp"

namespace egret {

struct TaskEnd {
  enum class Kind { kDone, kBadInput, kFailed, kTimedOut, kUnwritten };

  Kind kind = Kind::kDone;
  std::string text;  ///< What the task returned, or why it failed.
};

/// Adds the lines of a finished task's text that `notices` lacks.
void add_notices(const TaskEnd& end, std::vector<std::string>& notices);

/// Runs tasks in one forked process each, since a process can hold only one SimGrid engine. No task outlives the
/// caller.
struct ProcessPool {
  int workers = 1;
  std::optional<Seconds> timeout{};  ///< Wall-clock time for each task.
  bool stops_at_bad_input = false;   ///< A task's InputError becomes the caller's.
  /// Called in the child.
  std::function<std::string(std::size_t task)> work{};
  /// Called in the caller's process, in the order in which tasks end. Throwing stops the other tasks.
  std::function<void(std::size_t task, const TaskEnd&)> on_end{};
  /// Called at least ten times a second.
  std::function<void()> on_tick{};

  /// A task that cannot write its output stops them all, with a SimulationError.
  void run(std::size_t task_count) const;
};

/// The cores that this process may use.
int available_cores();

}  // namespace egret
