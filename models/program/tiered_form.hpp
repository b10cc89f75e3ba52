#pragma once

#include <span>
#include <vector>

#include "models/program/program.hpp"

namespace egret::program {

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

}  // namespace egret::program
