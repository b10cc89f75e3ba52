#pragma once

#include <string>

#include "models/core/json.hpp"
#include "models/site/site.hpp"

namespace egret {

/// The machine that rules speak of.
struct RuledMachine {
  const Cluster& cluster;
  std::vector<std::string> removed_classes{};  ///< They may still be named, and have no nodes.
};

/// Adds an object in the format of a rules file to the site. What the site has by the same name keeps the values that
/// the object does not give.
void amend_site(Site& site, const JsonField& rules, const RuledMachine& machine);

}  // namespace egret
