#include "sim/platform/cluster_checks.hpp"

#include <algorithm>
#include <unordered_set>

#include "models/core/error.hpp"
#include "sim/platform/description.hpp"

namespace egret {
namespace {

std::optional<std::string> check_cluster_size(const std::vector<NodeClass>& classes) {
  std::int64_t cores = 0;
  for (const NodeClass& nodes : classes) cores += std::int64_t{nodes.count} * nodes.cores;
  for (const NodeClass& nodes : classes) {
    if (static_cast<double>(nodes.memory.value_or(0)) * nodes.count <= kMaxClassBytes) continue;
    return fmt::format("the class {} has more than 1e18 bytes; leave memory out for no limit", quote(nodes.name));
  }
  if (total_nodes(classes) > kMaxNodes || cores > kMaxClusterCores) {
    return fmt::format("{} nodes with {} cores are past the limit of {} nodes and {} cores; use fewer",
                       total_nodes(classes), cores, kMaxNodes, kMaxClusterCores);
  }
  return std::nullopt;
}

std::optional<std::string> check_node_names(const std::vector<NodeClass>& classes) {
  if (std::ranges::all_of(classes, [](const NodeClass& nodes) { return nodes.node_names.empty(); }))
    return std::nullopt;
  const Cluster cluster(classes);
  std::unordered_set<std::string> names;
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    const std::string name = cluster.node_name(node);
    if (!names.insert(name).second) return fmt::format("two nodes are named {}; rename one", quote(name));
    if (name == "scheduler" || name.starts_with("switch-"))
      return fmt::format("no node can be named {}; rename it", quote(name));
  }
  return std::nullopt;
}

}  // namespace

std::int64_t total_nodes(const std::vector<NodeClass>& classes) {
  std::int64_t total = 0;
  for (const NodeClass& nodes : classes) total += nodes.count;
  return total;
}

std::optional<std::string> problem_with(const std::vector<NodeClass>& classes) {
  const auto problem = check_cluster_size(classes);
  return problem ? problem : check_node_names(classes);
}

}  // namespace egret
