#pragma once

#include <cstdint>
#include <optional>

#include "models/replay/workload.hpp"

namespace egret {

inline constexpr std::int64_t kMaxResampledWeeks = 10'000;

/// Makes a new log of `weeks` weeks (by default, as many as before). In each, every user repeats one of their own
/// weeks, drawn at random, so that sessions and the daily cycle survive. A copy of job 7 in week 3 is named "7@3".
void resample_by_user_and_week(Workload& workload, std::optional<std::int64_t> weeks, std::uint64_t seed);

}  // namespace egret
