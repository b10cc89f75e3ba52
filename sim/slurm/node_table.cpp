#include "sim/slurm/node_table.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "models/core/error.hpp"
#include "sim/slurm/node_kind.hpp"

namespace egret::slurm {
namespace {

/// "cpn-d" for cpn-d07-24.
std::string name_stem(const std::string& node) {
  const std::string letters = node.substr(0, node.find_first_of("0123456789"));
  return letters.substr(0, letters.find_last_not_of("-_.") + 1);
}

/// A class is named after its only node, else after the letters that only its nodes begin with, else FIRST..LAST.
void name_classes(std::vector<NodeClass>& classes) {
  std::map<std::string, std::set<const NodeClass*>> by_stem;
  for (const NodeClass& nodes : classes) {
    for (const std::string& node : nodes.node_names) by_stem[name_stem(node)].insert(&nodes);
  }
  for (NodeClass& nodes : classes) {
    const std::vector<std::string>& names = nodes.node_names;
    const std::string stem = name_stem(names.front());
    const bool is_telling =
        !stem.empty() && by_stem[stem].size() == 1 &&
        std::ranges::all_of(names, [&](const auto& node) { return name_stem(node) == stem && node != stem; });
    nodes.name = names.size() == 1 ? names.front() : is_telling ? stem : names.front() + ".." + names.back();
  }
}

}  // namespace

void NodeTable::add_nodes(const Record& record) {
  kinds_.push_back(read_node_kind(record, remarks_));
  const std::vector<std::string> names = record.head.hosts();
  if (names.empty()) record.head.fail("name at least one node");
  if (nodes_.size() + names.size() > kMaxNodes)
    record.head.fail(fmt::format("more than the limit of {} nodes", kMaxNodes));
  for (const std::string& name : names) {
    if (!by_name_.emplace(name, nodes_.size()).second)
      record.head.fail(fmt::format("the node {} is defined twice; remove one", quote(name)));
    nodes_.push_back({name, kinds_.size() - 1});
  }
}

void NodeTable::add_node_set(const Record& record) {
  if (by_name_.contains(record.head.value) || sets_.contains(record.head.value))
    record.head.fail("a node or another set has this name; rename it");
  const Field* const list = record.find("nodes");
  std::vector<std::size_t> members = list != nullptr ? look_up(*list) : std::vector<std::size_t>();
  if (const Field* feature = record.find("features")) {
    if (feature->value.find_first_of(",&|") != std::string::npos) feature->fail("name one feature, or list the nodes");
    count_mentions(*feature, nodes_.size());
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (std::ranges::binary_search(kinds_[nodes_[node].kind].features, feature->value)) members.push_back(node);
    }
  }
  sets_[record.head.value] = std::move(members);
}

void NodeTable::leave_out(const Field& list) {
  for (const std::size_t node : look_up(list)) nodes_[node].is_left_out = true;
}

void NodeTable::add_partition(const Field* list) {
  for (const std::size_t node : list != nullptr ? look_up(*list) : std::vector<std::size_t>()) {
    std::vector<int>& own = nodes_[node].partitions;
    if (own.empty() || own.back() != partitions_) own.push_back(partitions_);
  }
  ++partitions_;
}

std::vector<std::size_t> NodeTable::look_up(const Field& list) {
  std::vector<std::size_t> found;
  if (list.is("ALL")) {
    count_mentions(list, nodes_.size());
    found.resize(nodes_.size());
    std::iota(found.begin(), found.end(), 0);
    return found;
  }
  for (const std::string& name : list.hosts()) {
    if (const auto node = by_name_.find(name); node != by_name_.end()) {
      count_mentions(list, 1);
      found.push_back(node->second);
    } else if (const auto set = sets_.find(name); set != sets_.end()) {
      count_mentions(list, set->second.size() + 1);
      found.insert(found.end(), set->second.begin(), set->second.end());
    } else {
      list.fail(fmt::format("no NodeName or NodeSet defines {}; add it, or correct the name", quote(name)));
    }
  }
  return found;
}

void NodeTable::count_mentions(const Field& list, std::size_t more) {
  mentions_ += more;
  if (mentions_ > kMaxMentions)
    list.fail(fmt::format("the lists name more than the limit of {} nodes in all", kMaxMentions));
}

NodeTable::Classes NodeTable::sort_into_classes() const {
  const auto traits = [&](const Node* node) {
    const NodeClass& kind = kinds_[node->kind];
    return std::tie(kind.cores, kind.memory, kind.accelerators, kind.accelerator_type, kind.weight, kind.features,
                    node->partitions);
  };
  const auto is_before = [&](const Node* one, const Node* other) { return traits(one) < traits(other); };
  std::map<const Node*, ClassId, decltype(is_before)> class_like(is_before);
  Classes result{{}, std::vector<std::vector<ClassId>>(partitions_)};
  for (const Node& node : nodes_) {
    if (node.is_left_out) continue;
    if (node.partitions.empty() && partitions_ > 0)
      remarks_.add("these nodes are in no partition, so they stay idle", node.name);
    const auto [entry, is_new] = class_like.try_emplace(&node, static_cast<ClassId>(result.classes.size()));
    if (is_new) {
      result.classes.push_back(kinds_[node.kind]);
      for (const int partition : node.partitions) result.of_partition[partition].push_back(entry->second);
    }
    result.classes[entry->second].node_names.push_back(node.name);
  }
  for (NodeClass& nodes : result.classes) nodes.count = static_cast<int>(nodes.node_names.size());
  name_classes(result.classes);
  return result;
}

}  // namespace egret::slurm
