#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/run/summary_table.hpp"
#include "sim/world/run_spec.hpp"

namespace egret {

struct Comparison {
  SummaryTable table;
  std::vector<std::string> notices;  ///< Each once.
  bool is_written = true;            ///< False if a run failed, and an earlier result stays.
};

/// Runs `shared` under each entry, a policy's name with any ":KEY=VALUE" of its own, into a folder of that name. Bad
/// input leaves nothing behind. A run that cannot finish is a failed row, and the others go on; but such a
/// comparison does not replace finished runs.
Comparison compare(const RunSpec& shared, const std::vector<std::string>& entries, const std::filesystem::path& out,
                   int workers, const ProgressListener& progress);

/// The headline metrics of a comparison for a terminal, with the jobs that the runs lost if they differ in those.
std::string comparison_text(const SummaryTable& table);

}  // namespace egret
