#pragma once

#include <functional>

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

/// A function that runs by itself: main, a thread's, or one of a library.
struct Entry {
  Trace trace;
  std::vector<Verdict> verdicts;  ///< By visit.
};

struct Analysis {
  std::vector<Entry> entries;
  std::vector<Verdict> loops;  ///< By LoopId. A loop is independent only if it is so wherever it is reached from.
};

/// Hears of the function being walked, and of how many loops have a verdict.
using Progress = std::function<void(const Function& function, std::size_t loops_judged)>;

Analysis analyze(const Module& module, const Progress& progress);

}  // namespace egret::analyzer
