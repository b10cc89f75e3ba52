#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/job.hpp"

namespace egret {

/// The share of a node that work outside the scheduler takes: 1 minus the value of a SimGrid speed profile.
struct BackgroundLoad {
  struct Step {
    Seconds time;  ///< Since the simulation's start.
    double load;   ///< From 0 to 1. It holds until the next step.
  };

  std::vector<Step> steps;          ///< By time, never empty. Before the first there is no load.
  std::optional<Seconds> period{};  ///< Step i comes again at its time plus each multiple of this.
};

/// Whether the load is 1 at `from`, or becomes 1 before `to`.
bool is_ever_full(const BackgroundLoad& load, Seconds from, Seconds to);

/// A node's speed with no load, as a multiple of the speed at which a job's time holds.
struct LoadedSpeed {
  const BackgroundLoad* load;
  double speed;

  bool operator==(const LoadedSpeed&) const = default;
};

/// How long work of this time takes from `start` on, at the pace of the slowest node and never faster than its time.
/// Nothing if it does not end, or not within 100 million steps of the profiles.
std::optional<Seconds> time_under_load(const std::vector<LoadedSpeed>& nodes, Seconds start, Seconds time);

/// Reads SimGrid's profile format: lines of "TIME AVAILABLE_SHARE", and "PERIODICITY SECONDS" or "LOOPAFTER SECONDS".
BackgroundLoad parse_speed_profile(const std::string& text, std::string_view file_name);
BackgroundLoad read_speed_profile(const std::filesystem::path& file);

}  // namespace egret
