#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/fuzzy/evaluation_model.hpp"

namespace egret::fuzzy {

/// Spearman's correlation of two samples of one size; ties share their mean rank. Nothing if either does not vary.
std::optional<double> rank_correlation(std::span<const double> first, std::span<const double> second);

struct PairEstimate {
  std::string subset;
  std::string first;
  std::string second;
  std::size_t observations;  ///< In which something is known of both.
  double before;
  std::optional<double> after;  ///< Nothing: too few observations, or no variation. The coherence then stays.
};

struct CoherenceEstimate {
  static constexpr std::size_t kLeastObservations = 10;

  EvaluationModel model;
  std::vector<PairEstimate> pairs;
};

/// The paper's coherence "obtained through experiments": each pair's becomes the absolute rank correlation of its
/// values, from the bottom of the hierarchy up. An observation has a value per indicator; an interval counts by its
/// middle.
CoherenceEstimate estimate_coherence(const EvaluationModel& model, std::span<const std::vector<Interval>> observations);

}  // namespace egret::fuzzy
