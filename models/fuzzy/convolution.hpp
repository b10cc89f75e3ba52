#pragma once

#include <algorithm>
#include <vector>

#include "models/fuzzy/characteristic.hpp"

namespace egret::fuzzy {

/// The paper's med(a, b; alpha): the median of the three, which is min(a, b) at alpha = 0 and max(a, b) at 1.
constexpr double med(double a, double b, double alpha) {
  return std::max(std::min(a, b), std::min(std::max(a, b), alpha));
}

/// (1 - r) heavier + r med(heavier, lighter; alpha), where r is twice the lighter one's share of their weight.
constexpr double weighted_med(double heavier, double lighter, double alpha, double lighter_share) {
  const double r = 2 * lighter_share;
  return (1 - r) * heavier + r * med(heavier, lighter, alpha);
}

constexpr double weighted_mean(double heavier, double lighter, double lighter_share) {
  return (1 - lighter_share) * heavier + lighter_share * lighter;
}

/// The criterial level of a coherence: the nearest of `levels`, and the lower of two that are equally near.
double criterial_level(double coherence, const std::vector<double>& levels);

/// One step of a convolution. Its operands are numbered: first the given values, then the result of each merge in turn.
struct Merge {
  int heavier;
  int lighter;
  double lighter_share;  ///< In (0, 1/2].
  double alpha;          ///< The criterial level of `coherence`.
  double coherence;
  double weight;  ///< Of the result: the sum of the operands'.
};

/// The merges that reduce a subset to one characteristic. Parts of weight zero take part in none.
std::vector<Merge> plan_convolution(const Characteristic& subset);

}  // namespace egret::fuzzy
