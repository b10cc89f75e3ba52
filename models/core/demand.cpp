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
  if (!cluster.can_ever_run(part)) return "needs a type of GPU that too few nodes have";
  shape.counted = job.shape->counted;
  return cluster.can_ever_run(part) ? kTooMuchMemory : "needs more of a generic resource than the nodes have";
}

Demand::Demand(const JobRequest& job, const Cluster& cluster, std::span<const ClassId> order)
    : cluster_(&cluster), shape_(job.shape), cores_(job.cores), memory_per_core_(job.memory_per_core) {
  has_fabrics_ = cluster.fabric_count() > 1 && !job.shape_or_plain().is_joint;
  is_intricate_ = cluster.has_resources() || (shape_ != nullptr && shape_->is_intricate());
  cut_slices(job);
  const bool spreads = cluster.spreads_jobs() && nodes_ != 1 && cores_ > 1;
  Supply total{};
  for (const ClassId id : order.empty() ? std::span(cluster.by_preference()) : order) {
    if (!cluster.suits(job, id)) continue;
    const Supply idle = idle_supply(id);
    if (!spreads && is_met_by(idle)) {
      if (std::exchange(spans_classes_, false)) classes_.clear();
      classes_.push_back(id);
    } else if (spans_classes_ && !is_nothing(idle)) {
      classes_.push_back(id);
      add_supply(total, 1, idle);
    }
  }
  if (spans_classes_ && !is_met_by(total)) classes_.clear();
  if (spans_classes_ && has_fabrics_) keep_fabrics_that_suffice();
  if (classes_.size() == 1) spans_classes_ = false;
  note_homes();
}

std::size_t Demand::end_of_fabric(std::size_t first) const {
  std::size_t end = first;
  while (end < classes_.size() && fabric_of(classes_[end]) == fabric_of(classes_[first])) ++end;
  return end;
}

void Demand::keep_fabrics_that_suffice() {
  std::vector<Supply> totals(cluster_->fabric_count());
  std::vector<int> order;
  for (const ClassId id : classes_) {
    add_supply(totals[fabric_of(id)], 1, idle_supply(id));
    order.push_back(fabric_of(id));
  }
  classes_.erase(
      std::ranges::remove_if(classes_, [&](ClassId id) { return !is_met_by(totals[fabric_of(id)]); }).begin(),
      classes_.end());
  std::ranges::stable_sort(classes_, {}, [&](ClassId id) { return std::ranges::find(order, fabric_of(id)); });
}

void Demand::cut_slices(const JobRequest& job) {
  if (!job.binds_nodes()) {
    sizes_.fill({1, 0, memory_per_core_});
    counts_ = need_ = {cores_};
    return;
  }
  nodes_ = fewest_nodes(job, *cluster_);
  if (const std::vector<Slices>& named = shape_->slices; !named.empty()) {
    for (int size = 0; size < kSizes; ++size) {
      const bool is_named = size < std::ssize(named);
      const Slices& own = is_named ? named[size] : named.back();
      sizes_[size] = {own.cores, own.gpus,
                      own.memory > 0 && memory_per_core_ > 0 ? own.memory : own.cores * memory_per_core_};
      counts_[size] = is_named ? own.nodes : 0;
      need_[size] = counts_[size] + (size > 0 && (own.is_nested || !is_named) ? need_[size - 1] : 0);
    }
    return;
  }
  // So many of the first slices have the higher number.
  const int with_more_cores = (cores_ - 1) % nodes_ + 1;
  const int with_more_gpus = job.gpus() == 0 ? nodes_ : (job.gpus() - 1) % nodes_ + 1;
  need_ = {std::min(with_more_cores, with_more_gpus), std::max(with_more_cores, with_more_gpus), nodes_, nodes_};
  counts_ = {need_[0], need_[1] - need_[0], need_[2] - need_[1], 0};
  for (int size = 0; size < kSizes; ++size) {
    sizes_[size] = {divide_up(cores_, nodes_) - (need_[size] > with_more_cores ? 1 : 0),
                    divide_up(job.gpus(), nodes_) - (need_[size] > with_more_gpus ? 1 : 0),
                    divide_up(cores_ * memory_per_core_, nodes_)};
  }
}

bool Demand::may_lie_in(ClassId node_class, int size) const {
  if (nodes_ == 0 || shape_->slices.empty()) return true;
  const std::vector<int>& classes = shape_->slices[std::min<std::size_t>(size, shape_->slices.size() - 1)].classes;
  return classes.empty() || std::ranges::binary_search(classes, node_class);
}

void Demand::complete(Room& slice, ClassId node_class) const {
  const NodeClass& nodes = cluster_->classes()[node_class];
  if (nodes_ > 0 && shape_->takes_sockets && slice.cores < nodes.real_cores())
    slice.cores = std::min(divide_up(slice.cores, nodes.cores_per_socket) * nodes.cores_per_socket, nodes.real_cores());
  slice.complete(shape_, nodes, nodes_);
}

Demand::Supply Demand::intricate_supply(ClassId node_class, const Room& free) const {
  const int real_cores = cluster_->classes()[node_class].real_cores();
  if (free.cores <= 0 || !free.tenancy.admits(shape_)) return {};
  if (nodes_ == 0) return {std::min(free.cores_like(slice(node_class)), real_cores)};
  Supply fits{};
  for (int size = 0; size < kSizes; ++size) {
    if (size > 0 && counts_[size] == 0 && sizes_[size] == sizes_[size - 1]) {
      fits[size] = fits[size - 1];
    } else if (may_lie_in(node_class, size) && sizes_[size].cores <= real_cores) {
      fits[size] = free.holds(slice(node_class, size)) ? 1 : 0;
    }
  }
  return fits;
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
  std::vector<std::vector<ClassId>> zones;
  first_of_zones([&](Zone whole) {
    std::vector<ClassId> fastest_first(whole.begin(), whole.end());
    std::ranges::stable_sort(fastest_first, std::greater(), speed);
    Supply total{};
    for (auto next = fastest_first.begin(); next != fastest_first.end();) {
      const ClassId slowest = *next++;
      add_supply(total, 1, idle_supply(slowest));
      if (!is_met_by(total) || (next != fastest_first.end() && speed(*next) == speed(slowest))) continue;
      std::ranges::copy_if(whole, std::back_inserter(zones.emplace_back()),
                           [&](ClassId id) { return speed(id) >= speed(slowest); });
    }
    return false;
  });
  std::ranges::stable_sort(zones, std::greater(), [&](const auto& zone) { return speed(cluster_->slowest_of(zone)); });
  return zones;
}

Demand::Supply& SupplyTotal::later(int fabric) {
  if (fabric > std::ssize(later_)) later_.resize(fabric);
  return later_[fabric - 1];
}

std::optional<int> SupplyTotal::fabric() const {
  if (demand_->is_met_by(first_)) return 0;
  const auto enough = std::ranges::find_if(later_, [&](const Demand::Supply& own) { return demand_->is_met_by(own); });
  return enough != later_.end() ? std::optional(static_cast<int>(enough - later_.begin()) + 1) : std::nullopt;
}

int NodePicker::size_for(const Demand::Supply& supply) const {
  int size = 0;
  while (size < Demand::kSizes && (missing_[size] == 0 || supply[size] == 0)) ++size;
  return size;
}

std::optional<Room> NodePicker::share_of(ClassId node_class, const Room& free) const {
  if (demand_.nodes() == 0) {
    const int cores = std::min(missing_[0], demand_.supply(node_class, free)[0]);
    return cores > 0 ? std::optional(demand_.slice(node_class, 0, cores)) : std::nullopt;
  }
  const int size = size_for(node_class, free);
  return size < Demand::kSizes ? std::optional(demand_.slice(node_class, size)) : std::nullopt;
}

void NodePicker::add(NodeId node, ClassId node_class, const Room& share) {
  missing_[demand_.nodes() > 0 ? size_for(node_class, share) : 0] -= demand_.nodes() > 0 ? 1 : share.cores;
  allocation_.nodes.push_back({node, share});
  add_to_grant(allocation_.grant, node_class, share.cores);
}

void NodePicker::take(NodeId node, ClassId node_class, const Demand::Supply& supply) {
  const int size = size_for(supply);
  if (size == Demand::kSizes) return;
  const int count = demand_.nodes() > 0 ? 1 : std::min(missing_[0], supply[0]);
  missing_[size] -= count;
  NodeShare& share = allocation_.nodes.emplace_back();
  share.node = node;
  share.room = demand_.slice(node_class, size, count);
  add_to_grant(allocation_.grant, node_class, share.room.cores);
}

int NodePicker::count_off(int nodes, ClassId node_class, const Room& free) {
  int taken = 0;
  while (const auto share = taken < nodes ? share_of(node_class, free) : std::nullopt) {
    int& missing = missing_[demand_.nodes() > 0 ? size_for(node_class, *share) : 0];
    const int each = demand_.nodes() > 0 ? 1 : share->cores;
    const int alike = std::min(nodes - taken, missing / each);
    missing -= alike * each;
    taken += alike;
  }
  return taken;
}

std::optional<Allocation> NodePicker::finish() {
  if (!is_complete()) return std::nullopt;
  if (!std::ranges::is_sorted(allocation_.nodes, {}, &NodeShare::node))
    std::ranges::sort(allocation_.nodes, {}, &NodeShare::node);
  return std::move(allocation_);
}

}  // namespace egret
