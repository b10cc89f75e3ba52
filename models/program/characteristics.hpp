#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "models/program/program.hpp"

namespace egret::program {

/// 0 at `low` or before, 1 at `high` or after, and even in between on a logarithmic scale.
inline double log_position(double value, double low, double high) {
  if (value <= low) return 0;
  return value >= high ? 1 : std::log(value / low) / std::log(high / low);
}

/// The tiered parallel form: each subprogram stands one tier below the lowest of its predecessors.
struct TieredForm {
  std::vector<std::vector<std::size_t>> tiers;

  std::size_t height() const { return tiers.size(); }
  /// The subprograms in the fullest tier.
  std::size_t width() const;
};

/// Subprograms on a cycle, or after one, are left out.
TieredForm tiered_form(const Program& program);

/// Subprograms of which each needs the one before, and the first needs the last. Empty when there is no cycle.
std::vector<std::size_t> find_cycle(const Program& program);

struct Path {
  std::vector<std::size_t> subprograms;  ///< First to last.
  double length = 0;
};

/// The chain of dependent subprograms with the largest sum of `weights`, which are given by subprogram.
Path critical_path(const Program& program, std::span<const double> weights);
/// The same by work, in flop. `reference_speed` matters only to work that is given as core_seconds.
Path critical_path(const Program& program, double reference_speed = 1e9);

/// For each subprogram, the longest way from its start to the program's end: HEFT's upward rank.
std::vector<double> upward_ranks(const Program& program, std::span<const double> weights, double weight_per_byte);

/// What only a program's source tells. Each is a share in [0, 1].
struct SourceIndicators {
  Interval independent_loops;  ///< Of the loops, by count.
  Interval serial_code;        ///< Of the operations as written, those that no independent loop is around.
  Interval dependent_loops;    ///< Of the loops, those in which an iteration needs another's data.
  Interval parallel_share;     ///< Of the work, over all the trip counts that are assumed for unknown bounds.
};

/// The paper's five characteristics, each from its evaluation model in models/presets/program-*.json. Without
/// `source`, what only the source tells is unknown, which widens the results.
Characteristics characterize(const Program& program, const std::optional<SourceIndicators>& source = std::nullopt);

}  // namespace egret::program
