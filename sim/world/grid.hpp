#pragma once

#include "models/policies/carbon_shift.hpp"
#include "models/power/timeline.hpp"
#include "sim/world/world.hpp"

// The `grid.*` files, on the replay's clock.
namespace egret {

/// The run gets a notice if it outlasts one of them.
power::Grid read_grid(World& world);

/// From the forecast, or else from the past of the carbon intensity, which read_grid() has read.
CarbonOutlook read_carbon_outlook(World& world, const std::optional<Series>& actual);

/// The lower of `power.cap` and `power.cap_file`.
std::optional<Series> read_cap(World& world);

}  // namespace egret
