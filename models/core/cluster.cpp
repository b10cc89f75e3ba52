#include "models/core/cluster.hpp"

#include <boost/range/irange.hpp>
#include <numeric>

#include "models/core/demand.hpp"

namespace egret {
namespace {

/// A logged time shrinks on a class by a fraction. This is the least common denominator, over the classes that keep it
/// small enough for a double to tell the steps apart.
std::int64_t common_divisions(const std::vector<NodeClass>& classes, double reference_speed) {
  constexpr std::int64_t kMostDivisions = 1000;
  constexpr double kLargestWhole = 1e18;
  std::int64_t divisions = 1;
  for (const NodeClass& nodes : classes) {
    if (nodes.speed < 1 || std::max(nodes.speed, reference_speed) > kLargestWhole) continue;
    const std::int64_t speed = std::llround(nodes.speed);
    const std::int64_t own = speed / std::gcd(speed, std::llround(reference_speed));
    if (own <= kMostDivisions && std::lcm(divisions, own) <= kMostDivisions) divisions = std::lcm(divisions, own);
  }
  return divisions;
}

bool has_feature(const NodeClass& nodes, const std::string& alternatives) {
  const auto is_named = [&](const std::string& own) {
    if (alternatives.find('|') == std::string::npos) return own == alternatives;
    return ('|' + alternatives + '|').find('|' + own + '|') != std::string::npos;
  };
  return std::ranges::any_of(nodes.features, is_named);
}

bool has_gpu_type(const NodeClass& nodes, const std::string& type) {
  if (type.empty() || type == nodes.accelerator_type) return true;
  const auto is_typed = [](const NodeResource& own) { return own.name.starts_with("gres/gpu:"); };
  return std::ranges::any_of(nodes.resources, is_typed) ? nodes.has("gres/gpu:" + type)
                                                        : nodes.accelerator_type.empty();
}

}  // namespace

Cluster::Cluster(std::vector<NodeClass> classes, bool spreads_jobs)
    : classes_(std::move(classes)), spreads_jobs_(spreads_jobs) {
  has_prices_ = std::ranges::any_of(classes_, [](const NodeClass& nodes) { return nodes.price > 0; });
  for (const NodeClass& nodes : classes_) {
    by_speed_.push_back(static_cast<ClassId>(by_speed_.size()));
    first_node_.push_back(first_node_.back() + nodes.count);
    first_core_.push_back(first_core_.back() + nodes.total_cores());
    has_resources_ = has_resources_ || !nodes.resources.empty();
    fabric_count_ = std::max(fabric_count_, nodes.fabric + 1);
  }
  std::ranges::stable_sort(by_speed_, std::greater(), [&](ClassId id) { return classes_[id].speed; });
  by_preference_ = by_speed_;
  std::ranges::stable_sort(by_preference_, {}, [&](ClassId id) { return classes_[id].weight; });
  set_reference_speed(classes_[by_speed_.back()].speed);
}

void Cluster::set_reference_speed(double speed) {
  reference_speed_ = speed;
  relative_speed_.clear();
  for (const NodeClass& nodes : classes_) relative_speed_.push_back(nodes.speed / speed);
  is_at_reference_speed_ = std::ranges::count(relative_speed_, 1.0) == class_count();
  grid_ = TimeGrid(common_divisions(classes_, speed));
}

void Cluster::stop_scaling_times() {
  scales_times_ = false;
  is_at_reference_speed_ = true;
  grid_ = TimeGrid();
}

void Cluster::fill_in_order() {
  fills_in_order_ = spreads_jobs_ = true;
  std::ranges::sort(by_preference_);
}

ClassId Cluster::slowest_class(const Grant& grant) const {
  const auto speed = [&](const ClassShare& share) { return relative_speed_[share.node_class]; };
  return std::ranges::min_element(grant, {}, speed)->node_class;
}

ClassId Cluster::slowest_of(std::span<const ClassId> classes) const {
  return std::ranges::min(classes, {}, [&](ClassId id) { return relative_speed_[id]; });
}

CoreRange Cluster::node_cores(NodeId node) const {
  const ClassId id = class_of_node(node);
  const CoreId begin = first_core_[id] + (node - first_node_[id]) * classes_[id].cores;
  return {begin, begin + classes_[id].cores};
}

NodeId Cluster::node_of_core(CoreId core) const {
  const ClassId id = class_of_core(core);
  return first_node_[id] + (core - first_core_[id]) / classes_[id].cores;
}

std::vector<std::string> Cluster::node_names() const {
  return map_to_vector(boost::irange(node_count()), [this](NodeId node) { return node_name(node); });
}

std::string Cluster::node_name(NodeId node) const {
  const ClassId id = class_of_node(node);
  const NodeClass& nodes = classes_[id];
  const int index = node - first_node_[id];
  return nodes.node_names.empty() ? nodes.name + '-' + std::to_string(index) : nodes.node_names[index];
}

int Cluster::nodes_of(std::span<const CoreRange> cores) const {
  if (core_count() == node_count()) return count_cores(cores);
  int nodes = 0;
  NodeId previous = -1;
  for (const CoreRange& range : cores) {
    const NodeId first = node_of_core(range.begin);
    const NodeId last = node_of_core(range.end - 1);
    nodes += last - std::max(first - 1, previous);
    previous = last;
  }
  return nodes;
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

double Cluster::cost_of(std::span<const CoreRange> cores, Seconds run_time) const {
  if (!has_prices_) return 0;
  double hourly = 0;
  for (const CoreRange& range : cores) {
    const NodeClass& nodes = classes_[class_of_core(range.begin)];
    hourly += nodes.price * range.size() / nodes.cores;
  }
  return hourly * run_time / 3600;
}

bool Cluster::suits(const JobShape& shape, ClassId node_class) const {
  const NodeClass& nodes = classes_[node_class];
  const bool has_gpus = shape.gpus == 0 || shape.is_joint ||
                        (nodes.accelerators > 0 ? has_gpu_type(nodes, shape.gpu_type) : !shape.slices.empty());
  const auto is_there = [&](const Counted& asked) { return !asked.is_on_nodes() || nodes.has(asked.name); };
  return has_gpus && std::ranges::all_of(shape.counted, is_there) &&
         (shape.classes.empty() || std::ranges::binary_search(shape.classes, node_class)) &&
         std::ranges::all_of(shape.features, [&](const std::string& feature) { return has_feature(nodes, feature); });
}

ClassSet Cluster::homes(const JobRequest& job) const { return Demand(job, *this).homes(); }

bool Cluster::can_ever_run(const JobRequest& job) const {
  if (job.binds_nodes() || has_resources_ || fabric_count_ > 1) return Demand(job, *this).is_possible();
  int cores = 0;
  for (ClassId id = 0; id < class_count() && cores < job.cores; ++id) cores += capacity(job, id);
  return cores >= job.cores;
}

// Which set has the next range is as good as random, so nothing branches on that.
void unite(std::span<const CoreRange> some, std::span<const CoreRange> others, const Cluster& cluster, CoreSet& all) {
  all.resize(some.size() + others.size());
  CoreRange* end = all.data();
  CoreRange last{-1, -1};
  CoreId end_of_class = 0;
  const auto append = [&](CoreRange range) {
    if (range.begin >= end_of_class) [[unlikely]] {
      end_of_class = cluster.class_around(range.begin).end;
      last.end = -1;
    }
    const int joins = range.begin == last.end ? 1 : 0;
    last = {range.begin + joins * (last.begin - range.begin), range.end};
    end += 1 - joins;
    end[-1] = last;
  };
  auto one = some.begin();
  auto other = others.begin();
  while (one != some.end() && other != others.end()) {
    const std::array firsts{*one, *other};
    const int is_other = other->begin < one->begin ? 1 : 0;
    append(firsts[is_other]);
    one += 1 - is_other;
    other += is_other;
  }
  for (const CoreRange range : one != some.end() ? std::span(one, some.end()) : std::span(other, others.end()))
    append(range);
  all.resize(end - all.data());
}

}  // namespace egret
