#include "models/fuzzy/convolution.hpp"

#include <cmath>
#include <optional>
#include <tuple>

namespace egret::fuzzy {
namespace {

/// The criterial level of a coherence: the nearest of `levels`, and the lower of two that are equally near.
double criterial_level(double coherence, const std::vector<double>& levels) {
  if (levels.empty()) return coherence;
  return std::ranges::min(levels, {}, [&](double level) { return std::abs(level - coherence); });
}

/// A subset while it is being convolved. A merged characteristic takes the place of the first of its two parts.
class ShrinkingSubset {
 public:
  explicit ShrinkingSubset(const Characteristic& subset) : procedure_(subset.procedure), coherence_(subset.coherence) {
    for (const Characteristic& part : subset.parts) {
      if (part.weight > 0) remaining_.push_back(static_cast<int>(weights_.size()));
      operands_.push_back(static_cast<int>(weights_.size()));
      weights_.push_back(part.weight);
    }
  }

  bool is_reduced() const { return remaining_.size() <= 1; }

  Merge merge_next(int result) {
    const auto [first, second] = next_pair();
    const auto [heavier, lighter] =
        weights_[first] >= weights_[second] ? std::pair(first, second) : std::pair(second, first);
    const double weight = weights_[first] + weights_[second];
    const double coherence = coherence_[first][second];
    const Merge merge{operands_[heavier],
                      operands_[lighter],
                      weights_[lighter] / weight,
                      criterial_level(coherence, procedure_.levels),
                      coherence,
                      weight};

    std::erase(remaining_, second);
    for (const int other : remaining_) {
      coherence_[first][other] = coherence_[other][first] =
          recalculate(coherence_[heavier][other], coherence_[lighter][other], merge.lighter_share);
    }
    weights_[first] = weight;
    operands_[first] = result;
    growing_ = first;
    return merge;
  }

 private:
  /// Lowest first. The strategy picks the level; a coherence class that has been begun is completed before the next.
  std::tuple<double, bool, double> rank(int first, int second) const {
    const double sign = procedure_.strategy == Strategy::kLeastCoherentFirst ? 1 : -1;
    const double coherence = coherence_[first][second];
    return {sign * criterial_level(coherence, procedure_.levels), first != growing_ && second != growing_,
            sign * coherence};
  }

  std::pair<int, int> next_pair() const {
    std::pair best(remaining_[0], remaining_[1]);
    for (const int first : remaining_) {
      for (const int second : remaining_) {
        if (first < second && rank(first, second) < rank(best.first, best.second)) best = {first, second};
      }
    }
    return best;
  }

  double recalculate(double of_heavier, double of_lighter, double lighter_share) const {
    if (procedure_.recalculation == Recalculation::kMin) return std::min(of_heavier, of_lighter);
    if (procedure_.recalculation == Recalculation::kMax) return std::max(of_heavier, of_lighter);
    return std::lerp(of_heavier, of_lighter, lighter_share);
  }

  Procedure procedure_;
  Relation coherence_;
  std::vector<double> weights_;
  std::vector<int> operands_;
  std::vector<int> remaining_;
  std::optional<int> growing_;  ///< The result of the last merge.
};

}  // namespace

std::vector<Merge> plan_convolution(const Characteristic& subset) {
  std::vector<Merge> merges;
  for (ShrinkingSubset rest(subset); !rest.is_reduced();) {
    merges.push_back(rest.merge_next(static_cast<int>(subset.parts.size() + merges.size())));
  }
  return merges;
}

}  // namespace egret::fuzzy
