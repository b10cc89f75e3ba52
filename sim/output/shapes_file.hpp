#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "models/replay/outcome.hpp"

// shapes.csv: what the jobs of a run asked for and were allowed, beyond the columns of jobs.csv.
namespace egret {

inline constexpr const char* kShapesName = "shapes.csv";

/// A row for each job that ran and was not a plain count of cores on any class. With no such job, there is no file.
void write_shapes(const Workload& workload, const Cluster& cluster, const Outcome& outcome,
                  const std::filesystem::path& file);

}  // namespace egret
