#pragma once

#include "sim/analyzer/trace/trace.hpp"

namespace egret::analyzer {

enum class Finding {
  kIndependent,
  kDataDependence,  ///< One iteration may need, or overwrite, another's data.
  kOtherObstacle,   ///< Side effects, an early exit, an unknown number of iterations.
};

struct Verdict {
  Finding finding = Finding::kOtherObstacle;
  std::string reason;

  bool is_independent() const { return finding == Finding::kIndependent; }
};

/// Whether the loop's iterations may run in any order, given a copy of its private scalars for each and with its
/// reductions regrouped.
Verdict judge(const Trace& trace, const Visit& visit);

}  // namespace egret::analyzer
