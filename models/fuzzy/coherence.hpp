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
  EvaluationModel model;
  std::vector<PairEstimate> pairs;
};

/// The paper's coherence "obtained through experiments": each pair's becomes the absolute rank correlation of its
/// values, from the bottom of the hierarchy up. An observation has a value per indicator; an interval counts by its
/// middle.
CoherenceEstimate estimate_coherence(const EvaluationModel& model, std::span<const std::vector<Interval>> observations);

/// The paper's h*: "med(min(a, b), c; 0.5)", with the heavier operand first. Parts stand by their names.
std::string formula(const Characteristic& subset);

/// The convolution structure: each subset's formula, coherence classes and merges.
std::string describe(const EvaluationModel& model);

/// The same as a JSON list of trees, for drawing. A node has a `name`, or an `operation` and `operands`, or all three,
/// and a `weight`.
std::string structure_json_text(const EvaluationModel& model);

}  // namespace egret::fuzzy
