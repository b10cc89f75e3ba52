#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "models/core/job.hpp"

namespace egret {

/// Turns what a local clock read, counted in seconds from 1970 as if it were UTC, into an instant.
struct TimeZone {
  struct Period {
    Seconds from;    ///< An instant.
    Seconds offset;  ///< By which the clock is ahead of it.
  };

  std::vector<Period> periods{};  ///< Ascending, from the beginning of time. Empty: UTC.

  /// The first and the last instant at which it read so. They differ in the hour that comes twice.
  std::array<Seconds, 2> instants(Seconds reading) const {
    if (periods.empty()) return {reading, reading};
    const auto last =
        std::ranges::upper_bound(periods, reading, {}, [](const Period& own) { return own.from + own.offset; }) - 1;
    const bool came_before = last != periods.begin() && reading - last[-1].offset < last->from;
    return {reading - (came_before ? last[-1] : *last).offset, reading - last->offset};
  }
  Seconds instant(Seconds reading) const { return instants(reading)[0]; }
};

}  // namespace egret
