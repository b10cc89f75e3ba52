#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// What sacct's columns say of a job's shape.
namespace egret::sacct {

struct Gpus {
  int count = 0;
  std::string_view type{};
  bool has_several_types = false;  ///< It then has no `type`.
};

/// From trackable resources such as "cpu=8,gres/gpu=2,gres/gpu:a100=2". Nothing if a count cannot be read.
std::optional<Gpus> parse_gpus(std::string_view resources);

/// From generic resources as Slurm before 20.11 lists them: "gpu", "gpu:2" or "gpu:a100:2,mic:1".
std::optional<Gpus> parse_generic_gpus(std::string_view resources);

/// JobShape::features, from "a&b" or "a|b". Nothing for what they cannot say: brackets, counts, or both operators.
std::optional<std::vector<std::string>> parse_constraints(std::string_view text);

/// Whether the command asks for whole nodes. --exclusive=user and its like still share them.
bool asks_for_exclusive_use(std::string_view submit_line);

/// The 2 of an id such as "7_[3-9%2]", or of --array=0-9%2 in the command. 0 if neither has one.
int array_throttle(std::string_view id, std::string_view submit_line);

}  // namespace egret::sacct
