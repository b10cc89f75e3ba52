#pragma once

#include "sim/analyzer/verdict/verdict.hpp"

namespace egret::analyzer {

/// A function that runs by itself: main, a thread's, or one of a library.
struct Entry {
  Trace trace;
  std::vector<Verdict> verdicts;  ///< By visit.
};

struct Analysis {
  std::vector<Entry> entries;
  std::vector<Verdict> loops;  ///< By LoopId. A loop is independent only if it is so wherever it is reached from.
};

Analysis analyze(const Module& module);

}  // namespace egret::analyzer
