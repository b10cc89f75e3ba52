#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/study/sweep/sweep.hpp"

namespace egret {

struct SlurmOptions {
  std::optional<std::size_t> chunk{};  ///< Runs in each task. More, if the array would be larger than Slurm allows.
  std::vector<std::string> sbatch{};   ///< Passed on after Egret's own, which they override.
};

/// Submits the shard's missing runs as one job array, but for those that a job of this folder holds. Returns a line for
/// the user, if there were any. The nodes must see this program, the inputs and the folder at the same paths.
std::string submit_to_slurm(const SweepFolder& folder, const Sweep& sweep, Shard shard, const SlurmOptions& options,
                            std::optional<Seconds> timeout);

}  // namespace egret
