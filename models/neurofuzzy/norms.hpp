#pragma once

#include <algorithm>
#include <cstdint>

namespace egret::neurofuzzy {

/// A T-norm ("and") with its dual S-norm ("or").
enum class Norms : std::uint8_t {
  kProduct,      ///< T = xy, S = x + y - xy
  kMinimum,      ///< T = min(x, y), S = max(x, y)
  kLukasiewicz,  ///< T = max(0, x + y - 1), S = min(1, x + y)
};

constexpr double t_norm(Norms norms, double x, double y) {
  if (norms == Norms::kProduct) return x * y;
  return norms == Norms::kMinimum ? std::min(x, y) : std::max(0.0, x + y - 1);
}

constexpr double s_norm(Norms norms, double x, double y) {
  if (norms == Norms::kProduct) return x + y - x * y;
  return norms == Norms::kMinimum ? std::max(x, y) : std::min(1.0, x + y);
}

struct Slopes {
  double by_x;
  double by_y;
};

/// The partial derivatives of T(x, y). Where the minimum has a tie, y takes it all.
constexpr Slopes t_norm_slopes(Norms norms, double x, double y) {
  if (norms == Norms::kProduct) return {y, x};
  if (norms == Norms::kMinimum) return x < y ? Slopes{1, 0} : Slopes{0, 1};
  return x + y > 1 ? Slopes{1, 1} : Slopes{0, 0};
}

/// The derivative of S(weight, membership) by the membership.
constexpr double s_norm_slope(Norms norms, double weight, double membership) {
  if (norms == Norms::kProduct) return 1 - weight;
  return (norms == Norms::kMinimum ? membership >= weight : weight + membership <= 1) ? 1 : 0;
}

}  // namespace egret::neurofuzzy
