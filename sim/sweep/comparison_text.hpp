#pragma once

#include <string>

#include "sim/run/summary_table.hpp"

namespace egret {

/// The headline metrics of a comparison for a terminal, with the jobs that the runs lost if they differ in those.
std::string comparison_text(const SummaryTable& table);

}  // namespace egret
