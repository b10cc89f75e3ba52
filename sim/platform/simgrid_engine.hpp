#pragma once

#include <memory>
#include <string_view>

#include "sim/platform/platform.hpp"

namespace egret {

/// SimGrid treats instants nearer than this as one. It is under any link's latency, and over the rounding error of a
/// clock that has run for 15 years.
inline constexpr Seconds kSimgridPrecision = 1e-7;

/// A quiet engine in which a lone message takes its route's latency plus its size over the narrowest bandwidth.
std::unique_ptr<simgrid::s4u::Engine> make_simgrid_engine(bool runs_tasks = false);

/// Whether a platform file may give this setting of SimGrid, because it changes nothing in such an engine.
inline bool is_harmless_setting(std::string_view name) { return name.starts_with("contexts/"); }

}  // namespace egret
