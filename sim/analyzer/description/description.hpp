#pragma once

#include "models/program/program.hpp"
#include "sim/analyzer/trace/trace.hpp"
#include "sim/analyzer/verdict/verdict.hpp"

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

/// The data of one outermost loop.
struct LoopData {
  std::map<std::size_t, double> inputs;  ///< Bytes, by the outermost loop that must end first, counted from 0.
  double memory = 0;                     ///< Bytes of the arrays that it touches.
};

/// For each outermost loop in order. Code between loops passes on what it depends on.
std::vector<LoopData> find_data_flow(const Trace& trace, Estimator& estimator);

/// Where a subprogram comes from, and how sure its work is.
struct Provenance {
  std::string file;
  int line = 0;
  double least_work = 0;  ///< Flop.
  double most_work = 0;
};

struct Description {
  program::Program program;
  std::vector<Provenance> provenance;  ///< By subprogram.
};

/// Each outermost loop that an entry runs, in whichever function it stands, is a subprogram.
Description describe(const Module& module, const Analysis& analysis, std::string name);

/// The program description, with the verdict on each loop under `loops`.
std::string json_report(const Module& module, const Analysis& analysis, const Description& description);

/// The same for people.
std::string text_report(const Module& module, const Analysis& analysis, const Description& description);

}  // namespace egret::analyzer
