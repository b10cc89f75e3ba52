#pragma once

#include <functional>

#include "models/core/parameter.hpp"

namespace egret {

/// The flags of `egret run`.
struct RunSpec {
  std::string workload;
  std::optional<std::string> platform{};
  std::string policy = "easy";
  std::string placement = "direct";
  Settings settings{};
  std::uint64_t seed = 1;

  /// Replaces the name of each file that it reads.
  void find_inputs(const std::function<std::string(const std::string&)>& find);
};

/// The values of `--placement`, and what they do.
inline const std::vector<std::pair<std::string, std::string>> kPlacements{
    {"direct", "The scheduler takes free cores at once: the shortest run of them that holds the job."},
    {"lowest", "The lowest-numbered free nodes, whatever their class."},
    {"compact", "Nodes that are near each other: a box on a torus, else under the fewest switches."},
    {"random", "Free nodes drawn at random."},
    {"gradient", "The Extended Gradient protocol finds them over the network."}};

/// Refuses an unknown policy or placement, and a `policy.score` that cannot be read.
void validate(const RunSpec& spec);

/// Is told how many jobs are done, now and then.
using ProgressListener = std::function<void(std::size_t done, std::size_t total)>;

}  // namespace egret
