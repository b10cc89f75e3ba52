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

struct SlurmSubmission {
  std::string job;  ///< Empty if sbatch printed no id, and the job is not in the queue.
  std::size_t tasks = 0;
  std::filesystem::path folder;  ///< The script, and each task's spec and log.
};

/// The missing runs that no job of this folder, waiting or running, holds.
std::vector<Sweep::Run> not_in_slurm(const SweepFolder& folder, const Sweep& sweep, Shard shard);

/// Submits the runs as one job array. The nodes must see this program, the inputs and the folder at the same paths.
SlurmSubmission submit_to_slurm(const SweepFolder& folder, const Sweep& sweep, const std::vector<Sweep::Run>& runs,
                                const SlurmOptions& options, std::optional<Seconds> timeout);

}  // namespace egret
