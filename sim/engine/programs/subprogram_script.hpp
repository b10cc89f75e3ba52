#pragma once

#include "models/program/program.hpp"
#include "sim/engine/tasks/activities.hpp"

namespace egret {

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
