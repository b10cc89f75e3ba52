#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "models/core/cluster.hpp"
#include "models/core/json.hpp"
#include "models/core/parameter.hpp"
#include "models/core/random.hpp"
#include "models/program/program.hpp"
#include "models/program/program_set.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// These two give null for a plain logged job.
inline const ProgramRun* find_run(const Workload& workload, JobId job) {
  return workload.programs ? workload.programs->find_run(job) : nullptr;
}

inline const program::Subprogram* find_subprogram(const Workload& workload, JobId job) {
  return workload.programs ? workload.programs->find_subprogram(job) : nullptr;
}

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

/// Draws a program: its technology, its graph, and each subprogram's work, scaling, memory and communication.
program::Program random_program(Random& random);

/// A list of such programs as JSON text, with exponential gaps between their submissions.
std::string generate_programs(int count, Seconds mean_gap, std::uint64_t seed);

}  // namespace egret
