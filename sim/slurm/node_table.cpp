#include "sim/slurm/node_table.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <numeric>
#include <tuple>

#include "models/core/error.hpp"
#include "sim/text/cells.hpp"
#include "sim/text/slurm_values.hpp"

namespace egret::slurm {
namespace {

constexpr std::int64_t kMostCpus = 65'535;
constexpr std::int64_t kMostNodeGpus = 1024;

std::int64_t count_or(const Record& record, std::string_view key, std::int64_t otherwise) {
  const Field* const field = record.find(key);
  return field != nullptr ? field->count(1, kMostCpus) : otherwise;
}

/// Of all boards. So is the key Sockets in Slurm 22.05, although its manual says otherwise.
std::int64_t count_sockets(const Record& record, std::int64_t threads_per_socket) {
  const std::int64_t boards = count_or(record, "boards", 1);
  if (record.find("socketsperboard") != nullptr) return boards * count_or(record, "socketsperboard", 1);
  const std::int64_t cpus = count_or(record, "cpus", 0);
  return count_or(record, "sockets", cpus > 0 && cpus % threads_per_socket == 0 ? cpus / threads_per_socket : boards);
}

/// The CPUs of a node, and how many of them make a core.
std::pair<std::int64_t, std::int64_t> count_cpus(const Record& record, Remarks& remarks) {
  const std::int64_t threads = count_or(record, "threadspercore", 1);
  const bool is_listed = record.find("cputot") != nullptr;
  const std::int64_t cores_per_socket = count_or(record, "corespersocket", 1);
  const std::int64_t sockets = count_sockets(record, cores_per_socket * threads);
  const std::int64_t cores = sockets * cores_per_socket;
  if (cores > kMostCpus / threads) record.head.fail(fmt::format("more than the limit of {} CPUs in a node", kMostCpus));
  std::int64_t cpus = count_or(record, is_listed ? "cputot" : "cpus", cores * threads);
  if (!is_listed && cpus != sockets && cpus != cores && cpus != cores * threads) {
    remarks.add_detail(
        "the CPUs of these nodes match neither their sockets, cores nor threads, so the threads count, as in Slurm",
        record.head.value);
    cpus = cores * threads;
  }
  return {cpus, cpus == cores * threads ? threads : 1};
}

int usable_cpus(const Record& record, Remarks& remarks) {
  const auto [cpus, per_core] = count_cpus(record, remarks);
  if (const Field* effective = record.find("cpuefctv")) return static_cast<int>(effective->count(1, cpus));
  std::int64_t kept_cores = 0;
  if (const Field& list = record["cpuspeclist"]; !list.is_unset()) {
    std::set<std::int64_t> cores;
    for (const std::string& cpu : Field{list.name, '[' + list.value + ']', list.where}.hosts()) {
      cores.insert(Field{list.name, cpu, list.where}.count(0, cpus - 1) / per_core);
    }
    kept_cores = std::ssize(cores);
  } else if (const Field* count = record.find("corespeccount")) {
    kept_cores = count->count(0, kMostCpus);
  }
  if (kept_cores * per_core >= cpus) record.head.fail("all of its cores are kept for the system; specialise fewer");
  return static_cast<int>(cpus - kept_cores * per_core);
}

std::optional<Bytes> usable_memory(const Record& record, Remarks& remarks) {
  constexpr Bytes kSlurmsDefault = 1 << 20;
  const Bytes memory = record["realmemory"].memory().value_or(0);
  if (memory <= kSlurmsDefault) {
    remarks.add("these nodes give no RealMemory, so their memory has no limit", record.head.value);
    return std::nullopt;
  }
  const Field& kept = record["memspeclimit"];
  const Bytes usable = memory - kept.memory().value_or(0);
  if (usable <= 0) kept.fail("this leaves no memory for jobs; lower it");
  return usable;
}

/// Less the sockets that scontrol adds, as in gpu:a100:4(S:0,1).
Field without_parentheses(Field gres) {
  for (std::size_t open = 0; !gres.is_unset() && (open = gres.value.find('(', open)) != std::string::npos;) {
    const std::size_t close = gres.value.find(')', open);
    if (close == std::string::npos) gres.fail("a ')' is missing; add it");
    gres.value.erase(open, close - open + 1);
  }
  return gres;
}

/// Each entry is NAME[:TYPE][:no_consume][:COUNT].
void read_generic_resources(const Record& record, NodeClass& kind) {
  constexpr std::int64_t kMostOfOne = std::int64_t{1} << 50;
  const Field& gres = record["gres"];
  std::map<std::string, NodeResource> resources;
  std::set<std::string> gpu_types;
  for (const std::string& entry : without_parentheses(gres).list()) {
    std::vector<std::string_view> parts = split_cells(entry, ':');
    const bool is_consumed = std::erase(parts, "no_consume") == 0;
    if (parts.empty() || parts.size() > 3 || parts.front().empty()) gres.fail("write it like gpu:a100:4");
    // A type may begin with a digit, as 1080ti does.
    const bool has_count =
        parts.size() > 2 || (parts.size() == 2 && (parts[1].empty() || parse_number(parts[1]) ||
                                                   sacct::parse_count(boost::to_upper_copy(std::string(parts[1])))));
    const bool is_gpu = boost::iequals(parts.front(), "gpu");
    const auto count = has_count ? Field{gres.name, std::string(parts.back()), gres.where}.count(
                                       0, is_gpu ? kMostNodeGpus : kMostOfOne)
                                 : 1;
    if (count == 0) continue;
    const std::string name = "gres/" + boost::to_lower_copy(std::string(parts.front()));
    const std::string type(parts.size() > (has_count ? 2 : 1) ? parts[1] : "");
    const auto add = [&](const std::string& own) {
      resources.try_emplace(own, NodeResource{own, 0, is_consumed}).first->second.count += count;
    };
    if (!type.empty()) add(fmt::format("{}:{}", name, type));
    if (!is_gpu) {
      add(name);
      continue;
    }
    gpu_types.insert(type);
    kind.accelerators += static_cast<int>(count);
    if (kind.accelerators > kMostNodeGpus)
      gres.fail(fmt::format("more than the limit of {} GPUs in a node", kMostNodeGpus));
  }
  if (gpu_types.size() == 1) resources.erase("gres/gpu:" + (kind.accelerator_type = *gpu_types.begin()));
  for (auto& [name, resource] : resources) kind.resources.push_back(std::move(resource));
}

/// The cores, memory, GPUs, features and weight that jobs find on the nodes of a NodeName record.
NodeClass read_node_kind(const Record& record, Remarks& remarks) {
  NodeClass kind{.name = "", .cores = usable_cpus(record, remarks), .memory = usable_memory(record, remarks)};
  read_generic_resources(record, kind);
  kind.features = record["features"].list();
  std::ranges::sort(kind.features);
  kind.features.erase(std::unique(kind.features.begin(), kind.features.end()), kind.features.end());
  if (const Field* weight = record.find("weight")) {
    constexpr std::int64_t kHeaviest = std::numeric_limits<int>::max();
    kind.weight = static_cast<int>(weight->is_unset() ? kHeaviest : std::min(weight->count(0, UINT32_MAX), kHeaviest));
  }
  return kind;
}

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
  NodeClass& kind = kinds_.emplace_back(read_node_kind(record, remarks_));
  if (has_sockets_) {
    const std::int64_t sockets =
        count_sockets(record, count_or(record, "corespersocket", 1) * count_or(record, "threadspercore", 1));
    kind.cores_per_socket = static_cast<int>((kind.cores + sockets - 1) / sockets);
  }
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
  std::vector<std::size_t> members = look_up(record["nodes"]);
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

void NodeTable::add_partition(const Field& list) {
  for (const std::size_t node : look_up(list)) {
    std::vector<int>& own = nodes_[node].partitions;
    if (own.empty() || own.back() != partitions_) own.push_back(partitions_);
  }
  ++partitions_;
}

void NodeTable::set_fabric(const std::vector<std::string>& names, int fabric) {
  for (const std::string& name : names) {
    if (const auto node = by_name_.find(name); node != by_name_.end()) nodes_[node->second].fabric = fabric;
  }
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
                    kind.resources, kind.cores_per_socket, node->partitions, node->fabric);
  };
  const auto is_before = [&](const Node* one, const Node* other) { return traits(one) < traits(other); };
  std::map<const Node*, ClassId, decltype(is_before)> class_like(is_before);
  Classes result{{}, std::vector<std::vector<ClassId>>(partitions_)};
  for (const Node& node : nodes_) {
    if (node.is_left_out) continue;
    if (node.partitions.empty() && partitions_ > 0)
      remarks_.add_detail("these nodes are in no partition, so they stay idle", node.name);
    const auto [entry, is_new] = class_like.try_emplace(&node, static_cast<ClassId>(result.classes.size()));
    if (is_new) {
      result.classes.emplace_back(kinds_[node.kind]).fabric = node.fabric;
      for (const int partition : node.partitions) result.of_partition[partition].push_back(entry->second);
    }
    result.classes[entry->second].node_names.push_back(node.name);
  }
  for (NodeClass& nodes : result.classes) nodes.count = static_cast<int>(nodes.node_names.size());
  name_classes(result.classes);
  return result;
}

}  // namespace egret::slurm
