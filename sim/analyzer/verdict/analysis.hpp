#pragma once

#include <functional>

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

/// Hears of the function being walked, and of how many loops have a verdict.
using Progress = std::function<void(const Function& function, std::size_t loops_judged)>;

Analysis analyze(const Module& module, const Progress& progress);

}  // namespace egret::analyzer
