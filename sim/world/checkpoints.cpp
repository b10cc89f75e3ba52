#include "sim/world/parts.hpp"

#include "models/core/error.hpp"

namespace egret {
namespace {

const Parameter<double> kCheckpointInterval({.name = "checkpoint.interval",
                                             .help = "The work between two checkpoints of a job. Unset: it takes none.",
                                             .unit = "s",
                                             .min = 1e-3,
                                             .max = 1e12});
const Parameter<double> kCheckpointCost({.name = "checkpoint.cost",
                                         .help = "How long a job takes to write one.",
                                         .unit = "s",
                                         .fallback = 0,
                                         .max = 1e6,
                                         .used_by = "with checkpoint.interval"});
const Parameter<double> kCheckpointRestart({.name = "checkpoint.restart",
                                            .help = "How long it takes to go on from one.",
                                            .unit = "s",
                                            .fallback = 0,
                                            .max = 1e6,
                                            .used_by = "with checkpoint.interval"});

}  // namespace

void add_checkpoints(World& world) {
  const Settings& settings = world.settings;
  const auto interval = settings.find(kCheckpointInterval);
  if (!interval) return;
  const Course rules{*interval, settings.get(kCheckpointCost), settings.get(kCheckpointRestart)};
  if (rules.restart > rules.interval + rules.cost)
    throw InputError(
        "checkpoint.restart takes longer than the work that a checkpoint saves; raise checkpoint.interval");
  world.set_checkpoints(rules);
}

}  // namespace egret
