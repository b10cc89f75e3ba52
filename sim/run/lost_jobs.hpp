#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "sim/run/summary_table.hpp"

// A run that loses more jobs has less work to do, so its other figures flatter it.
namespace egret {

inline constexpr std::array<std::string_view, 3> kLostJobMetrics{"jobs.rejected", "jobs.skipped", "jobs.killed"};

struct UnevenLoss {
  std::string metric;
  std::string fate;  ///< Such as "rejected".
  const SummaryRow* fewest;
  const SummaryRow* most;
};

/// Those of the metrics in which the table's finished runs differ.
std::vector<UnevenLoss> uneven_losses(const SummaryTable& table);

/// A line for each, which names the two extreme runs.
std::string uneven_losses_text(const SummaryTable& table);

}  // namespace egret
