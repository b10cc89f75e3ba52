#include "models/fuzzy/coherence_estimate.hpp"

#include <cmath>
#include <numeric>

namespace egret::fuzzy {
namespace {

/// Each value's rank, less the mean rank.
std::vector<double> centred_ranks(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  std::vector<double> ranks(values.size());
  std::ranges::transform(values, ranks.begin(), [&](double value) {
    const auto ties = std::ranges::equal_range(sorted, value);
    return static_cast<double>((ties.begin() - sorted.begin()) - (sorted.end() - ties.end())) / 2;
  });
  return ranks;
}

class CoherenceEstimator {
 public:
  CoherenceEstimator(const std::vector<std::string>& indicators, std::span<const std::vector<Interval>> observations)
      : indicators_(indicators), observations_(observations) {}

  const std::vector<PairEstimate>& pairs() const { return pairs_; }

  void update(Characteristic& subset) {
    std::vector<std::vector<Interval>> values;
    for (Characteristic& part : subset.parts) {
      update(part);
      values.push_back(observe(part));
    }
    for (std::size_t first = 0; first < values.size(); ++first) {
      for (std::size_t second = first + 1; second < values.size(); ++second) {
        double& coherence = subset.coherence[first][second];
        pairs_.push_back(
            {subset.name, subset.parts[first].name, subset.parts[second].name, 0, coherence, std::nullopt});
        correlate(values[first], values[second], pairs_.back());
        subset.coherence[second][first] = coherence = pairs_.back().after.value_or(coherence);
      }
    }
  }

 private:
  std::vector<Interval> observe(const Characteristic& characteristic) const {
    const EvaluationModel alone({characteristic}, indicators_);
    std::vector<Interval> values(observations_.size());
    for (std::size_t i = 0; i < values.size(); ++i) alone.evaluate(observations_[i], {&values[i], 1});
    return values;
  }

  static void correlate(std::span<const Interval> first, std::span<const Interval> second, PairEstimate& pair) {
    std::vector<double> xs, ys;
    for (std::size_t i = 0; i < first.size(); ++i) {
      if (first[i].is_unknown() || second[i].is_unknown()) continue;
      xs.push_back(first[i].middle());
      ys.push_back(second[i].middle());
    }
    pair.observations = xs.size();
    if (xs.size() < CoherenceEstimate::kLeastObservations) return;
    constexpr double kPlaces = 1000;  // More digits would be noise, in a file that people read.
    if (const auto found = rank_correlation(xs, ys)) pair.after = std::round(std::abs(*found) * kPlaces) / kPlaces;
  }

  const std::vector<std::string>& indicators_;
  std::span<const std::vector<Interval>> observations_;
  std::vector<PairEstimate> pairs_;
};

}  // namespace

std::optional<double> rank_correlation(std::span<const double> first, std::span<const double> second) {
  const std::vector<double> x = centred_ranks(first);
  const std::vector<double> y = centred_ranks(second);
  const auto product = [](const auto& left, const auto& right) {
    return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
  };
  const double spread = std::sqrt(product(x, x) * product(y, y));
  if (spread == 0) return std::nullopt;
  return product(x, y) / spread;
}

CoherenceEstimate estimate_coherence(const EvaluationModel& model,
                                     std::span<const std::vector<Interval>> observations) {
  CoherenceEstimator estimator(model.indicators(), observations);
  std::vector<Characteristic> characteristics = model.characteristics();
  for (Characteristic& characteristic : characteristics) estimator.update(characteristic);
  return {{std::move(characteristics), model.indicators(), model.description()}, estimator.pairs()};
}

}  // namespace egret::fuzzy
