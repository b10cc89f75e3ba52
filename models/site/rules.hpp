#pragma once

#include <functional>
#include <string>

#include "models/core/json.hpp"
#include "models/site/site.hpp"

namespace egret {

/// The machine that rules speak of.
struct RuledMachine {
  const Cluster& cluster;
  std::function<std::string(NodeId)> node_name{};  ///< Replaces the cluster's own names.
  std::vector<std::string> removed_classes{};      ///< They may still be named, and have no nodes.
};

/// Adds an object in the format of a rules file to the site. What the site has by the same name keeps the values that
/// the object does not give.
void amend_site(Site& site, const JsonField& rules, const RuledMachine& machine);

/// Reads a rules file. `node_name` replaces the cluster's own names.
Site read_rules(const std::string& file, const Cluster& cluster,
                const std::function<std::string(NodeId)>& node_name = {});

}  // namespace egret
