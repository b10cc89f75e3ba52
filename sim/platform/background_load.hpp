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

/// Reads SimGrid's profile format: lines of "TIME AVAILABLE_SHARE", and "PERIODICITY SECONDS" or "LOOPAFTER SECONDS".
BackgroundLoad parse_speed_profile(const std::string& text, std::string_view file_name);
BackgroundLoad read_speed_profile(const std::filesystem::path& file);

}  // namespace egret
