#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/site/site.hpp"

namespace egret {

/// What a platform file says beside its nodes and its network.
struct PlatformSite {
  std::optional<Site> rules{};
  bool is_slurm_conf = false;
  std::vector<std::string> removed_classes{};  ///< By `platform.add_nodes`.
  std::vector<std::string> notices{};          ///< One line each, for the user.
};

}  // namespace egret
