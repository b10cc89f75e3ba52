#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace egret::fuzzy {

/// The criterial levels of the paper's Table 1, from no coherence to full coherence.
struct NamedLevel {
  std::string_view name;
  double value;
};
inline constexpr std::array<NamedLevel, 5> kNamedLevels{
    {{"NC", 0}, {"LC", 0.25}, {"MC", 0.5}, {"HC", 0.75}, {"FC", 1}}};

/// Which characteristics of a subset are merged first.
enum class Strategy : std::uint8_t { kLeastCoherentFirst, kMostCoherentFirst };

/// How the coherence of a merged characteristic with another follows from that of its two parts.
enum class Recalculation : std::uint8_t { kWeightedMean, kMin, kMax };

/// How a subset is convolved. A subset inherits what it does not set from the level above.
struct Procedure {
  Strategy strategy = Strategy::kLeastCoherentFirst;
  Recalculation recalculation = Recalculation::kWeightedMean;
  /// Ascending. A coherence belongs to the class of the nearest one. Empty: each coherence is its own level.
  std::vector<double> levels{0, 0.25, 0.5, 0.75, 1};

  bool operator==(const Procedure&) const = default;
};

/// A symmetric relation with values in [0, 1]: relation[k][l] is the paper's c_kl.
using Relation = std::vector<std::vector<double>>;

/// A node of the hierarchy: an indicator, or the convolution of a subset of parts.
struct Characteristic {
  std::string name;
  std::string description{};
  double weight = 1;  ///< Among the parts of the characteristic above.
  std::vector<Characteristic> parts{};
  Relation coherence{};  ///< Between the parts.
  Procedure procedure{};

  bool is_indicator() const { return parts.empty(); }
};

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
