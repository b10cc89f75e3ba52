#pragma once

#include <string_view>
#include <vector>

#include "models/core/job.hpp"

namespace egret {

/// What the options of sbatch, srun or salloc say that a log's other columns do not.
struct SubmitOptions {
  static SubmitOptions of(std::string_view command);

  bool is_exclusive = false;
  bool owns_nodes = false;    ///< --exclusive=user.
  bool offers_cores = false;  ///< --oversubscribe.
  bool is_put_off = false;    ///< By --begin or --hold.
  bool names_nodes = false;
  int array_throttle = 0;
  int nice = 0;
  std::string_view partitions{};
  std::string_view dependencies{};
  std::vector<Counted> licences{};
  std::vector<Counted> per_node{};  ///< Its generic resources, GPUs too.
};

/// JobShape::features, from such as "a&(b|c)". Slurm reads from left to right. Nothing for one with counts.
std::optional<std::vector<std::string>> parse_constraints(std::string_view text);

/// The 2 of "7_[3-9%2]" or "0-9%2". 0 if it has none.
int throttle_in(std::string_view tasks);

/// From "gpu", "gpu:2" or "gpu:a100:2,mic:1", with the prefix "gres/" or "license/". One with a type counts without it
/// too. What cannot be read is left out.
std::vector<Counted> counted_in(std::string_view list, std::string_view prefix);

}  // namespace egret
