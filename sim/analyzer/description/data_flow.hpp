#pragma once

#include "sim/analyzer/description/estimator.hpp"

namespace egret::analyzer {

/// The data of one outermost loop.
struct LoopData {
  std::map<std::size_t, double> inputs;  ///< Bytes, by the outermost loop that must end first, counted from 0.
  double memory = 0;                     ///< Bytes of the arrays that it touches.
};

/// For each outermost loop in order. Code between loops passes on what it depends on.
std::vector<LoopData> find_data_flow(const Trace& trace, Estimator& estimator);

}  // namespace egret::analyzer
