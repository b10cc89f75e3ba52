#include "models/core/demand.hpp"

#include <algorithm>
#include <utility>

namespace egret {
namespace {

template <class Number>
Number divide_up(Number total, int parts) {
  return (total + parts - 1) / parts;
}

/// For a job whose cores may lie anywhere: the roomiest nodes first.
int fewest_nodes_for_cores(const JobRequest& job, const Cluster& cluster) {
  std::vector<std::pair<int, int>> sizes;
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    const int capacity = cluster.capacity(job, id);
    if (capacity > 0) sizes.emplace_back(cluster.classes()[id].usable_cores(job.memory_per_core), capacity);
  }
  std::ranges::sort(sizes, std::greater());
  int nodes = 0;
  int missing = job.cores;
  for (const auto& [per_node, capacity] : sizes) {
    const int cores = std::min(missing, capacity);
    nodes += divide_up(cores, per_node);
    missing -= cores;
  }
  return nodes;
}

}  // namespace

int fewest_nodes(const JobRequest& job, const Cluster& cluster) {
  if (!job.binds_nodes()) return fewest_nodes_for_cores(job, cluster);
  if (job.shape->nodes > 0) return std::min(job.shape->nodes, job.cores);
  std::pair<bool, int> best{true, job.cores};  // Whether its class has too few nodes, and their number.
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    if (cluster.capacity(job, id) == 0) continue;
    const NodeClass& nodes = cluster.classes()[id];
    const int count = std::max(divide_up(job.cores, nodes.usable_cores(job.memory_per_core)),
                               job.gpus() > 0 ? divide_up(job.gpus(), nodes.accelerators) : 1);
    if (count <= job.cores) best = std::min(best, {count > nodes.count, count});
  }
  return best.second;
}

std::string_view why_it_never_fits(const JobRequest& job, const Cluster& cluster) {
  // The first thing that is too much, as the request is built up again.
  JobShape shape;
  JobRequest part{.cores = job.cores, .allowed_classes = job.allowed_classes, .shape = &shape};
  if (job.shape != nullptr) shape.classes = job.shape->classes;
  if (!cluster.can_ever_run(part)) return kTooManyCores;
  if (job.shape == nullptr) return kTooMuchMemory;
  shape.nodes = job.shape->nodes;
  if (shape.nodes > cluster.node_count()) return "needs more nodes than the machine has";
  if (!cluster.can_ever_run(part)) return "needs more cores on each of its nodes than they have";
  shape.features = job.shape->features;
  if (!cluster.can_ever_run(part)) return "needs features that too few nodes have";
  shape.gpus = job.shape->gpus;
  if (!cluster.can_ever_run(part)) return "needs more GPUs than the nodes have";
  shape.gpu_type = job.shape->gpu_type;
  return cluster.can_ever_run(part) ? kTooMuchMemory : "needs a type of GPU that too few nodes have";
}

Demand::Demand(const JobRequest& job, const Cluster& cluster, std::span<const ClassId> order)
    : cluster_(&cluster), shape_(job.shape), cores_(job.cores), memory_per_core_(job.memory_per_core) {
  cut_slices(job);
  const bool spreads = cluster.spreads_jobs() && nodes_ != 1 && cores_ > 1;
  Supply total{};
  for (const ClassId id : order.empty() ? std::span(cluster.by_preference()) : order) {
    if (!cluster.suits(job, id)) continue;
    const Supply idle = idle_supply(id);
    if (!spreads && is_met_by(idle)) {
      if (std::exchange(spans_classes_, false)) classes_.clear();
      classes_.push_back(id);
    } else if (spans_classes_ && idle != Supply{}) {
      classes_.push_back(id);
      add_supply(total, 1, idle);
    }
  }
  if (spans_classes_ && !is_met_by(total)) classes_.clear();
  if (classes_.size() == 1) spans_classes_ = false;
  note_homes();
}

void Demand::cut_slices(const JobRequest& job) {
  if (!job.binds_nodes()) {
    slices_.fill({1, memory_per_core_, 0});
    need_ = {cores_};
    return;
  }
  nodes_ = fewest_nodes(job, *cluster_);
  // So many of the first slices have the higher number.
  const int with_more_cores = (cores_ - 1) % nodes_ + 1;
  const int with_more_gpus = job.gpus() == 0 ? nodes_ : (job.gpus() - 1) % nodes_ + 1;
  need_ = {std::min(with_more_cores, with_more_gpus), std::max(with_more_cores, with_more_gpus), nodes_};
  for (int size = 0; size < kSizes; ++size) {
    slices_[size] = {divide_up(cores_, nodes_) - (need_[size] > with_more_cores ? 1 : 0),
                     divide_up(cores_ * memory_per_core_, nodes_),
                     divide_up(job.gpus(), nodes_) - (need_[size] > with_more_gpus ? 1 : 0)};
  }
}

Demand::Supply Demand::idle_supply(ClassId node_class) const {
  const NodeClass& nodes = cluster_->classes()[node_class];
  Supply total{};
  add_supply(total, nodes.count, supply(node_class, Room::of_idle(nodes)));
  return total;
}

void Demand::note_homes() {
  homes_ = 0;
  for (const ClassId id : classes_) homes_ |= spans_classes_ ? 0 : class_bit(id);
}

std::vector<std::vector<ClassId>> Demand::zones_by_speed() const {
  const auto speed = [&](ClassId id) { return cluster_->classes()[id].speed; };
  std::vector<ClassId> fastest_first(classes_.begin(), classes_.end());
  std::ranges::stable_sort(fastest_first, std::greater(), speed);
  std::vector<std::vector<ClassId>> zones;
  Supply total{};
  for (auto next = fastest_first.begin(); next != fastest_first.end();) {
    const ClassId slowest = *next++;
    add_supply(total, 1, idle_supply(slowest));
    if (!is_met_by(total) || (next != fastest_first.end() && speed(*next) == speed(slowest))) continue;
    std::ranges::copy_if(classes_, std::back_inserter(zones.emplace_back()),
                         [&](ClassId id) { return speed(id) >= speed(slowest); });
  }
  return zones;
}

NodePicker::NodePicker(const Demand& demand) : demand_(demand), missing_(demand.need_) {
  if (demand.nodes() > 0) missing_ = {missing_[0], missing_[1] - missing_[0], missing_[2] - missing_[1]};
}

int NodePicker::size_for(ClassId node_class, const Room& free) const {
  int size = 0;
  while (size < Demand::kSizes && (missing_[size] == 0 || !free.holds(demand_.slice(node_class, size)))) ++size;
  return size;
}

std::optional<Room> NodePicker::share_of(ClassId node_class, const Room& free) const {
  const int size = size_for(node_class, free);
  if (size == Demand::kSizes) return std::nullopt;
  const int count = demand_.nodes() > 0 ? 1 : std::min(missing_[0], demand_.supply(node_class, free)[0]);
  return Room().plus(count, demand_.slice(node_class, size));
}

void NodePicker::add(NodeId node, ClassId node_class, const Room& share) {
  missing_[size_for(node_class, share)] -= demand_.nodes() > 0 ? 1 : share.cores;
  allocation_.nodes.push_back({node, share});
  add_to_grant(allocation_.grant, node_class, share.cores);
}

bool NodePicker::offer(NodeId node, ClassId node_class, const Room& free) {
  if (const auto share = share_of(node_class, free)) add(node, node_class, *share);
  return is_complete();
}

int NodePicker::count_off(int nodes, ClassId node_class, const Room& free) {
  int taken = 0;
  while (const auto share = taken < nodes ? share_of(node_class, free) : std::nullopt) {
    int& missing = missing_[size_for(node_class, *share)];
    const int each = demand_.nodes() > 0 ? 1 : share->cores;
    const int alike = std::min(nodes - taken, missing / each);
    missing -= alike * each;
    taken += alike;
  }
  return taken;
}

std::optional<Allocation> NodePicker::finish() {
  if (!is_complete()) return std::nullopt;
  std::ranges::sort(allocation_.nodes, {}, &NodeShare::node);
  return std::move(allocation_);
}

}  // namespace egret
