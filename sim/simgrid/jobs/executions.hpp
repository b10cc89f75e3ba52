#pragma once

#include "models/program/program.hpp"
#include "sim/simgrid/jobs/activities.hpp"
#include "sim/world/parts.hpp"

// What each kind of job does in SimGrid.
namespace egret {

/// For logged jobs, by the `execution.*` parameters. Empty if none communicates.
Communicator make_communication(World& world, Activities& activities);
/// Runs a workload's TaskProfiles as parallel tasks.
std::unique_ptr<Execution> make_batsim_execution(World& world, Activities& activities);
/// Gives each subprogram its user's request when it is submitted, and its script when it is started.
std::unique_ptr<Execution> make_program_execution(World& world, Activities& activities);
/// Adds the `programs.*` metrics, programs.csv, and the graphs that the report draws. Energy must be reported first.
void report_programs(const Workload& workload, const Cluster& cluster, Outcome& outcome);

/// Data that a subprogram needs, and where it lies.
struct InputSource {
  NodeId node;
  double bytes;
};

/// Makes a subprogram's script, in four steps: the inputs arrive, the serial work runs on one core, the parallel work
/// on all, and each node sends its `communication` to the next.
struct SubprogramScripts {
  Script make(const program::Subprogram& subprogram, std::span<const CoreRange> cores,
              std::span<const InputSource> sources) const;

  Activities& activities;
  const Cluster& cluster;
  bool uses_network;  ///< Otherwise data moves in no time.
};

}  // namespace egret
