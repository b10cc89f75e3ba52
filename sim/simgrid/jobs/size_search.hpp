#pragma once

#include <vector>

#include "models/program/shape.hpp"
#include "sim/simgrid/hosts.hpp"

namespace egret {

/// What one subprogram used in each of its possible shapes.
struct ShapeTrials {
  std::vector<program::Shape> shapes;
  std::vector<program::Usage> usages;
};

/// Exhaustive search: simulates every subprogram alone on the platform, in each possible shape. The result is by
/// program, then by subprogram. It uses up the platform's SimGrid engine.
std::vector<std::vector<ShapeTrials>> try_all_shapes(std::span<const program::Program> programs, Hosts& hosts);

}  // namespace egret
