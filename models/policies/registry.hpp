#pragma once

#include <functional>
#include <string>
#include <vector>

#include "models/policies/policy_context.hpp"

namespace egret {

struct PolicyEntry {
  std::string name;
  std::string help;
  std::function<std::unique_ptr<Policy>(PolicyContext&)> make;
};

const std::vector<PolicyEntry>& registered_policies();

/// Adds a policy from outside the tree. Call it before the command line is run.
void register_policy(PolicyEntry entry);

}  // namespace egret
