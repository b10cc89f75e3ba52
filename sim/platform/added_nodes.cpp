#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "models/core/error.hpp"
#include "sim/platform/description.hpp"
#include "sim/text/cells.hpp"

namespace egret {
namespace {

constexpr int kMostAddedNodes = 1'000'000;

const Parameter<std::string> kAddNodes(
    {.name = "platform.add_nodes",
     .help =
         "Adds or removes nodes of a kind, named by its class, a node or a feature: gpu=+4;n01=-2. Added nodes join "
         "that kind's partitions."});

bool has_node(const NodeClass& nodes, const std::string& name) {
  if (!nodes.node_names.empty()) return std::ranges::count(nodes.node_names, name) > 0;
  if (!name.starts_with(nodes.name + '-')) return false;
  const auto index = parse_number(name.substr(nodes.name.size() + 1));
  return index && *index >= 0 && *index < nodes.count;
}

NodeClass& find_kind(std::vector<NodeClass>& classes, const slurm::Field& change) {
  auto found = std::ranges::find(classes, change.name, &NodeClass::name);
  if (found != classes.end()) return *found;
  found = std::ranges::find_if(classes, [&](const NodeClass& nodes) { return has_node(nodes, change.name); });
  if (found != classes.end()) return *found;
  std::vector<std::string> all;
  std::vector<std::string> with_feature;
  for (auto nodes = classes.begin(); nodes != classes.end(); ++nodes) {
    all.push_back(nodes->name);
    if (std::ranges::count(nodes->features, change.name) == 0) continue;
    with_feature.push_back(nodes->name);
    found = nodes;
  }
  if (with_feature.empty()) change.fail(unknown_name("class, node or feature", change.name, all));
  if (with_feature.size() > 1) {
    change.fail(fmt::format("several classes have this feature; name one of {}",
                            quote(fmt::to_string(fmt::join(with_feature, ", ")))));
  }
  return *found;
}

/// A node that is named goes first, and then the last ones.
void change_count(NodeClass& nodes, const slurm::Field& change) {
  const auto more = parse_number(change.value);
  if (!more || (*more != 0 && !change.value.starts_with('+') && !change.value.starts_with('-')) ||
      *more != std::floor(*more) || *more > kMostAddedNodes) {
    change.fail(fmt::format("give a sign and a count up to {}, such as +4 or -2", kMostAddedNodes));
  }
  if (nodes.count + *more < 0)
    change.fail(fmt::format("the class {} has only {} nodes; remove fewer", quote(nodes.name), nodes.count));
  if (nodes.count + *more > kMaxNodes)
    change.fail(fmt::format("more than the limit of {} nodes; add fewer", kMaxNodes));
  nodes.count += static_cast<int>(*more);
  std::vector<std::string>& names = nodes.node_names;
  if (names.empty()) return;
  if (*more < 0) std::erase(names, change.name);
  while (std::ssize(names) < nodes.count) names.push_back(fmt::format("{}-added-{}", nodes.name, names.size()));
  names.resize(nodes.count);
}

void drop_empty_classes(PlatformDescription& platform) {
  std::vector<ClassId> old_ids;
  std::vector<std::optional<BackgroundLoad>> loads;
  for (ClassId id = 0; id < std::ssize(platform.classes); ++id) {
    if (platform.classes[id].count == 0) {
      platform.site.removed_classes.push_back(platform.classes[id].name);
    } else {
      old_ids.push_back(id);
      loads.push_back(platform.background_loads[id]);
    }
  }
  if (old_ids.empty()) throw InputError("{} leaves no node; remove fewer", kAddNodes.name());
  std::erase_if(platform.classes, [](const NodeClass& nodes) { return nodes.count == 0; });
  platform.background_loads = std::move(loads);
  if (!platform.site.rules) return;
  for (QueueRule& queue : platform.site.rules->queues) {
    std::vector<ClassId> classes;
    for (ClassId id = 0; id < std::ssize(old_ids); ++id) {
      if (queue.limits.allows(old_ids[id])) classes.push_back(id);
    }
    queue.limits.allow_only(std::move(classes), static_cast<int>(old_ids.size()));
  }
}

}  // namespace

std::vector<std::string> listed_changes(const Settings& settings, const Parameter<std::string>& parameter) {
  return nonempty_cells(settings.find(parameter).value_or(""), ';');
}

std::vector<slurm::Field> named_changes(const Settings& settings, const Parameter<std::string>& parameter,
                                        std::string_view example) {
  std::vector<slurm::Field> changes;
  for (const std::string& listed : listed_changes(settings, parameter)) {
    for (const std::string_view entry : slurm::Field{"", listed + ',', ""}.list()) {
      const std::size_t split = entry.find(entry.find('=') != std::string_view::npos ? '=' : ':');
      if (split == std::string_view::npos || split + 1 == entry.size())
        throw InputError("{}: cannot read {}; write it like {}", parameter.name(), quote(entry), example);
      changes.push_back({std::string(trimmed(entry.substr(0, split))), std::string(trimmed(entry.substr(split + 1))),
                         parameter.name()});
    }
  }
  return changes;
}

std::int64_t total_nodes(const std::vector<NodeClass>& classes) {
  std::int64_t total = 0;
  for (const NodeClass& nodes : classes) total += nodes.count;
  return total;
}

std::optional<std::string> problem_with(const std::vector<NodeClass>& classes) {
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

void add_nodes(PlatformDescription& platform, const Settings& settings) {
  const std::vector<slurm::Field> changes = named_changes(settings, kAddNodes, "gpu=+4");
  for (const slurm::Field& change : changes) change_count(find_kind(platform.classes, change), change);
  if (!changes.empty()) drop_empty_classes(platform);
}

}  // namespace egret
