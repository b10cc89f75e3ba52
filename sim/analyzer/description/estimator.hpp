#pragma once

#include "sim/analyzer/trace/trace.hpp"

namespace egret::analyzer {

/// Puts numbers on a trace. An inner loop's bound is taken at the middle iteration of the loops around it.
class Estimator {
 public:
  /// `assumed_trips` stands for every number of iterations that the source does not tell.
  Estimator(const Trace& trace, double assumed_trips);

  double trips(std::size_t visit) const { return trips_[visit]; }
  /// How often the loop's body runs in all. 1 outside of loops.
  double executions(std::optional<std::size_t> visit) const;
  /// The different bytes that an access touches over the whole run.
  double footprint(const Access& access);
  /// The size of the object, or `otherwise` if that is not known.
  double size(ObjectId object, double otherwise);
  std::optional<double> value(const Polynomial& polynomial);

 private:
  std::optional<double> extent(const Access& access);
  std::optional<double> value(SymbolId id);
  std::optional<double> compute(const Symbol& symbol);

  const Trace& trace_;
  std::vector<double> trips_;
  std::map<SymbolId, std::optional<double>> values_;
};

}  // namespace egret::analyzer
