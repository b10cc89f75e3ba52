#include "models/core/cluster.hpp"

#include <algorithm>

namespace egret {
namespace {

ClassId class_holding(const std::vector<int>& firsts, int number) {
  ClassId node_class = 0;
  while (firsts[node_class + 1] <= number) ++node_class;
  return node_class;
}

}  // namespace

Cluster::Cluster(std::vector<NodeClass> classes) : classes_(std::move(classes)) {
  for (const NodeClass& nodes : classes_) {
    by_speed_.push_back(static_cast<ClassId>(by_speed_.size()));
    first_node_.push_back(first_node_.back() + nodes.count);
    first_core_.push_back(first_core_.back() + nodes.total_cores());
  }
  std::ranges::stable_sort(by_speed_, std::greater(), [&](ClassId id) { return classes_[id].speed; });
  set_reference_speed(classes_[by_speed_.back()].speed);
}

void Cluster::set_reference_speed(double speed) {
  reference_speed_ = speed;
  relative_speed_.clear();
  for (const NodeClass& nodes : classes_) relative_speed_.push_back(nodes.speed / speed);
}

ClassId Cluster::slowest_class(const Grant& grant) const {
  const auto speed = [&](const ClassShare& share) { return relative_speed_[share.node_class]; };
  return std::ranges::min_element(grant, {}, speed)->node_class;
}

ClassId Cluster::class_of_node(NodeId node) const { return class_holding(first_node_, node); }

ClassId Cluster::class_of_core(CoreId core) const { return class_holding(first_core_, core); }

CoreRange Cluster::node_cores(NodeId node) const {
  const ClassId id = class_of_node(node);
  const CoreId begin = first_core_[id] + (node - first_node_[id]) * classes_[id].cores;
  return {begin, begin + classes_[id].cores};
}

NodeId Cluster::node_of_core(CoreId core) const {
  const ClassId id = class_of_core(core);
  return first_node_[id] + (core - first_core_[id]) / classes_[id].cores;
}

Grant Cluster::grant_of(std::span<const CoreRange> cores) const {
  Grant grant;
  for (const CoreRange& range : cores) {
    const ClassId id = class_of_core(range.begin);
    if (grant.empty() || grant.back().node_class != id) grant.push_back({id, 0});
    grant.back().cores += range.size();
  }
  return grant;
}

int Cluster::capacity(const JobRequest& job, ClassId node_class) const {
  const NodeClass& nodes = classes_[node_class];
  return contains(job.allowed_classes, node_class) ? nodes.count * nodes.usable_cores(job.memory_per_core) : 0;
}

ClassSet Cluster::homes(const JobRequest& job) const {
  ClassSet found = 0;
  for (ClassId id = 0; id < class_count(); ++id) {
    if (capacity(job, id) >= job.cores) found |= ClassSet{1} << id;
  }
  return found;
}

bool Cluster::can_ever_run(const JobRequest& job) const {
  int cores = 0;
  for (ClassId id = 0; id < class_count(); ++id) cores += capacity(job, id);
  return cores >= job.cores;
}

}  // namespace egret
