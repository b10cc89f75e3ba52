#pragma once

#include <cstdint>
#include <optional>
#include <string>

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
};

}  // namespace egret
