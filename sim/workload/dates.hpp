#pragma once

#include <optional>
#include <string_view>

#include "models/replay/workload.hpp"

namespace egret {

/// Turns what a user types for an instant into seconds on a log's own clock.
struct LogDates {
  static LogDates of(const Workload& workload);

  /// Takes seconds, or a day or a time in UTC: "2024-03-04", "2024-03-04T10:00", "2024-03-04T1000". Anything else is an
  /// InputError, as is a date for a log that has none.
  Seconds on_clock(std::string_view text) const;

  std::optional<Seconds> zero = 0;  ///< The seconds since 1970 at which the clock read 0.
};

}  // namespace egret
