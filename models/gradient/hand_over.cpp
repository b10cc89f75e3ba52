#include "models/gradient/hand_over.hpp"

#include <algorithm>

namespace egret::gradient {

void HandOver::add(const Port& port, Part part) {
  const Config& config = port.config();
  const Seconds spread = 2 * config.tick + config.diameter * config.relay_period();
  Freed& freed = freed_[part.node];
  freed = {part.cores + (freed.until < port.now() ? 0 : freed.cores), config.remembers ? kNever : port.now() + spread};
}

std::optional<NodeId> HandOver::take(const Port& port, ClassId node_class, int cores) {
  const Cluster& cluster = port.world().cluster();
  auto first = freed_.lower_bound(cluster.first_node(node_class));
  while (first != freed_.end() && first->second.until < port.now()) first = freed_.erase(first);
  if (first == freed_.end() || cluster.class_of_node(first->first) != node_class) return std::nullopt;
  const NodeId node = first->first;
  strike({node, cores});
  return node;
}

std::vector<Part> HandOver::take_together(const Port& port, ClassId node_class, const Request& request) {
  const Cluster& cluster = port.world().cluster();
  const int most = request.cores_per_node(cluster.classes()[node_class]);
  std::erase_if(freed_, [&](const auto& entry) { return entry.second.until < port.now(); });
  std::vector<Part> parts;
  int total = 0;
  for (const auto& [node, freed] : freed_) {
    if (cluster.class_of_node(node) != node_class || freed.cores < request.slice.cores) continue;
    total += parts.emplace_back(Part{node, std::min(freed.cores, most)}).cores;
  }
  if (total > request.cores) parts = port.world().close_together(parts, request.cores);
  std::vector<Part> taken;
  for (int missing = request.cores; const auto [node, cores] : parts) {
    if (missing > 0) strike(taken.emplace_back(Part{node, std::min(cores, missing)}));
    missing -= cores;
  }
  return taken;
}

void HandOver::strike(Part part) {
  const auto found = freed_.find(part.node);
  if (found == freed_.end()) return;
  found->second.cores -= part.cores;
  if (found->second.cores <= 0) freed_.erase(found);
}

}  // namespace egret::gradient
