#pragma once

#include <optional>

#include "models/program/program.hpp"

namespace egret::program {

/// What only a program's source tells. Each is a share in [0, 1].
struct SourceIndicators {
  Range independent_loops;  ///< Of the loops, by count.
  Range serial_code;        ///< Of the operations as written, those that no independent loop is around.
  Range dependent_loops;    ///< Of the loops, those in which an iteration needs another's data.
  Range parallel_share;     ///< Of the work, over all the trip counts that are assumed for unknown bounds.
};

/// The paper's five characteristics, each from its evaluation model in models/presets/program-*.json. Without
/// `source`, what only the source tells is unknown, which widens the results.
Characteristics characterize(const Program& program, const std::optional<SourceIndicators>& source = std::nullopt);

}  // namespace egret::program
