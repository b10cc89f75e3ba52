#pragma once

#include "models/program/program.hpp"
#include "sim/analyzer/verdict/analysis.hpp"

namespace egret::analyzer {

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

}  // namespace egret::analyzer
