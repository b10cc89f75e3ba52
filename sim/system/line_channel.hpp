#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "models/core/job.hpp"
#include "models/core/parameter.hpp"

namespace egret {

inline const Parameter<double> kExternalTimeout(
    {.name = "external.timeout",
     .help = "How long your program may take over one answer, by the wall clock.",
     .unit = "s",
     .fallback = 60,
     .min = 0.001,
     .max = 1e6,
     .used_by = "by --policy external or agent, and with policy.predictor=FILE.py"});

/// Lines of text to and from another process. A crash, or silence past the timeout, is a SimulationError.
class LineChannel {
 public:
  /// Starts a program, with no shell, and talks to its standard input and output. `name` opens every message.
  LineChannel(std::string name, const std::vector<std::string>& command, Seconds timeout);
  /// Talks over an open socket to a process that already runs.
  LineChannel(std::string name, int socket, Seconds timeout)
      : name_(std::move(name)), timeout_(timeout), socket_(socket) {}
  LineChannel(const LineChannel&) = delete;
  LineChannel& operator=(const LineChannel&) = delete;
  /// Ends the program's input, gives it the timeout to finish, and kills it.
  ~LineChannel();

  /// Sends `lines` and returns the next line received.
  std::string ask(std::string_view lines);

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point deadline() const;
  void await(short event, Clock::time_point until);
  std::optional<int> reap(Clock::time_point until);
  [[noreturn]] void fail_closed();

  std::string name_;
  Seconds timeout_;
  int socket_ = -1;
  std::optional<pid_t> child_;
  std::string received_;
  bool broken_ = false;
};

}  // namespace egret
