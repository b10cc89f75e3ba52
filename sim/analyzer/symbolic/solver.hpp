#pragma once

#include <span>
#include <vector>

#include "sim/analyzer/symbolic/polynomial.hpp"

namespace egret::analyzer {

/// Linear constraints on integer variables, joined by "and" and "or". The default is true.
struct Formula {
  enum class Shape { kAll, kAny, kNonNegative, kZero };

  Shape shape = Shape::kAll;
  std::vector<Formula> parts{};
  Polynomial linear{};
};

inline Formula all(std::vector<Formula> parts) { return {Formula::Shape::kAll, std::move(parts)}; }
inline Formula any(std::vector<Formula> parts) { return {Formula::Shape::kAny, std::move(parts)}; }

/// False only if no integers satisfy all the formulas, whose variables are numbered below `variables`. isl decides
/// each conjunction exactly. A search that grows too long gives up and answers true.
bool may_hold(std::span<const Formula> formulas, SymbolId variables);

}  // namespace egret::analyzer
