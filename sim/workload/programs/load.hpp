#pragma once

#include <filesystem>

#include "models/core/cluster.hpp"
#include "models/core/json.hpp"
#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// True for a program description, a list of programs, a recipe for one, and a WfFormat workflow.
bool describes_programs(const JsonField& root);

/// Reads such a file as one job for each program, so that the transforms select and move whole programs.
Workload read_programs(const JsonField& root, const std::filesystem::path& file);

/// Before the transforms: draws the programs of a recipe from `seed`, and gives each program's job the time of its work
/// on one core at the reference speed.
void size_programs(Workload& workload, const Cluster& cluster, std::uint64_t seed);

/// After the transforms: replaces each program, and each logged job that `workload.programs` maps to one, by one job
/// for each of its subprograms. Other workloads stay as they are.
void expand_programs(Workload& workload, const Cluster& cluster, const Settings& settings);

}  // namespace egret
