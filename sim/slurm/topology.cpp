#include "sim/slurm/topology.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <ranges>

#include "models/core/error.hpp"

namespace egret::slurm {
namespace {

constexpr int kMostLevels = 32;
constexpr std::size_t kMostNodesBelow = 20'000'000;  ///< Over all switches.

bool names_tree(const Record& settings) { return is_among(settings["topologyplugin"].value, "topology/tree tree"); }

class Tree {
 public:
  Tree(const std::filesystem::path& file, Remarks& remarks) {
    for (Record& record : parse_conf(read_lines(file), file.parent_path(), remarks).records) {
      if (record.head.key() != "switchname") record.head.fail("each line of a tree begins with SwitchName");
      remarks.sort_out(record, {"Nodes Switches LinkSpeed", ""});
      if ((record.find("nodes") == nullptr) == (record.find("switches") == nullptr))
        record.head.fail("give it either Nodes or Switches");
      const Field head = record.head;
      if (!records_.try_emplace(head.value, std::move(record)).second)
        head.fail("this switch is defined twice; remove one");
      order_.push_back(head.value);
    }
  }

  std::vector<NetworkSwitch> switches() {
    std::vector<NetworkSwitch> all;
    all.reserve(order_.size());
    for (const std::string& name : order_) all.push_back(resolve(records_.at(name), 0));
    std::ranges::stable_sort(all, {}, &NetworkSwitch::level);
    return all;
  }

 private:
  const NetworkSwitch& resolve(const Record& record, int depth) {
    if (const auto known = resolved_.find(record.head.value); known != resolved_.end()) return known->second;
    if (depth > kMostLevels)
      record.head.fail("this switch lies below itself, or below too many others; correct the tree");
    NetworkSwitch own{0, record["nodes"].hosts()};
    for (const std::string& name : record["switches"].hosts()) {
      const auto child = records_.find(name);
      if (child == records_.end())
        record["switches"].fail(fmt::format("no SwitchName defines {}; add it, or correct the name", quote(name)));
      const NetworkSwitch& below = resolve(child->second, depth + 1);
      own.level = std::max(own.level, below.level + 1);
      own.nodes.insert(own.nodes.end(), below.nodes.begin(), below.nodes.end());
      if (nodes_below_ + own.nodes.size() > kMostNodesBelow) break;
    }
    nodes_below_ += own.nodes.size();
    if (nodes_below_ > kMostNodesBelow)
      record.head.fail(
          fmt::format("the switches have more than the limit of {} nodes below them in all", kMostNodesBelow));
    std::ranges::sort(own.nodes);
    own.nodes.erase(std::ranges::unique(own.nodes).begin(), own.nodes.end());
    return resolved_[record.head.value] = std::move(own);
  }

  std::map<std::string, Record> records_;
  std::vector<std::string> order_;
  std::map<std::string, NetworkSwitch> resolved_;
  std::size_t nodes_below_ = 0;
};

}  // namespace

std::optional<std::filesystem::path> topology_file(const Record& settings, const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / "topology.conf";
  return names_tree(settings) && exists(file) ? std::optional(file) : std::nullopt;
}

std::vector<NetworkSwitch> read_topology(const Record& settings, const std::filesystem::path& folder,
                                         Remarks& remarks) {
  if (const auto file = topology_file(settings, folder)) return Tree(*file, remarks).switches();
  const Field& plugin = settings["topologyplugin"];
  if (names_tree(settings)) {
    remarks.add("the file of its network is not beside it, so all nodes hang on one switch", "topology.conf");
  } else if (!plugin.is_unset() &&
             !is_among(plugin.value, "topology/none topology/default topology/flat default flat")) {
    remarks.add_unmodelled(plugin.name + '=' + plugin.value);
  }
  return {};
}

std::vector<std::vector<std::string>> fabrics_of(const std::vector<NetworkSwitch>& switches) {
  boost::disjoint_sets_with_storage<> sets(switches.size());
  std::map<std::string, std::size_t> first_switch;
  for (std::size_t index = 0; index < switches.size(); ++index) {
    for (const std::string& node : switches[index].nodes)
      sets.union_set(first_switch.try_emplace(node, index).first->second, index);
  }
  std::map<std::size_t, std::vector<std::string>> by_root;
  for (const auto& [node, index] : first_switch) by_root[sets.find_set(index)].push_back(node);
  const auto fabrics = std::views::values(by_root);
  return {fabrics.begin(), fabrics.end()};
}

}  // namespace egret::slurm
