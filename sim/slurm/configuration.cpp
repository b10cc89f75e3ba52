#include "sim/slurm/configuration.hpp"

#include <algorithm>
#include <sstream>

#include "models/core/error.hpp"
#include "sim/slurm/cluster_records.hpp"
#include "sim/slurm/node_table.hpp"
#include "sim/text/cells.hpp"
#include "sim/text/text_input.hpp"

namespace egret::slurm {
namespace {

constexpr std::size_t kMaxPartitions = 10'000;
constexpr Seconds kUsualResumeTimeout = 60;

std::optional<Seconds> seconds_in(const Record& record, std::string_view key) {
  const Field* const field = record.find(key);
  if (field == nullptr || field->is("GLOBAL")) return std::nullopt;
  return field->is_unset() ? kNever : static_cast<Seconds>(field->integer(0, 1'000'000'000));
}

/// For each class, the highest value of its partitions, or else the cluster's.
std::vector<Seconds> by_class(const ClusterRecords& records, const NodeTable::Classes& sorted, std::string_view key,
                              Seconds usual) {
  std::vector<Seconds> values(sorted.classes.size(), -1);
  for (std::size_t partition = 0; partition < records.partitions.size(); ++partition) {
    const Seconds own = seconds_in(records.partitions[partition], key).value_or(-1);
    for (const ClassId id : sorted.of_partition[partition]) values[id] = std::max(values[id], own);
  }
  std::ranges::replace(values, -1, seconds_in(records.settings, key).value_or(usual));
  return values;
}

std::set<std::string> excluded_nodes(const Record& settings, Remarks& remarks) {
  const Field& list = settings["suspendexcnodes"];
  if (list.is_unset()) return {};
  if (list.value.find(':') != std::string::npos) {
    remarks.add_unmodelled("SuspendExcNodes with a count");
    return {};
  }
  const std::vector<std::string> names = list.hosts();
  return {names.begin(), names.end()};
}

/// Gives the classes what SuspendTime, SuspendExcNodes, SuspendExcParts and ResumeTimeout say.
void read_power_saving(const ClusterRecords& records, NodeTable::Classes& sorted, Remarks& remarks) {
  std::vector<Seconds> delays = by_class(records, sorted, "suspendtime", kNever);
  for (std::size_t partition = 0; partition < records.partitions.size(); ++partition) {
    if (std::ranges::count(records.settings["suspendexcparts"].list(), records.partitions[partition].head.value) == 0)
      continue;
    for (const ClassId id : sorted.of_partition[partition]) delays[id] = kNever;
  }
  if (std::ranges::min(delays) == kNever) return;
  const std::vector<Seconds> timeouts = by_class(records, sorted, "resumetimeout", kUsualResumeTimeout);
  std::set<std::string> excluded = excluded_nodes(records.settings, remarks);
  for (std::size_t id = 0; id < sorted.classes.size(); ++id) {
    NodeClass& nodes = sorted.classes[id];
    nodes.sleep_after = delays[id];
    nodes.wake_time = timeouts[id] < kNever ? timeouts[id] : kUsualResumeTimeout;
    for (const std::string& name : nodes.node_names) nodes.sleepless.insert(excluded.extract(name));
  }
  for (const std::string& name : excluded) remarks.add("SuspendExcNodes names these, which are no working nodes", name);
  remarks.add("idle nodes sleep, and unless platform.wake_time is set they take this long to wake", "ResumeTimeout");
}

std::vector<Record> read_listed_partitions(const std::filesystem::path& file, Remarks& remarks) {
  ClusterRecords listed = read_listed_records(read_lines(file), remarks);
  if (listed.partitions.empty())
    throw InputError("{}: there is no partition here; give the output of 'scontrol show partitions'", file.string());
  return std::move(listed.partitions);
}

void add_partitions(const std::vector<Record>& records, NodeTable& nodes, Site& site, Remarks& remarks) {
  for (const Record& record : records) {
    if (site.queues.size() == kMaxPartitions)
      record.head.fail(fmt::format("more than the limit of {} partitions", kMaxPartitions));
    if (site.find_queue(record.head.value) != nullptr) record.head.fail("this partition is defined twice; remove one");
    QueueRule queue = read_partition(record, remarks);
    const auto earlier = std::ranges::find(site.queues, true, &QueueRule::is_default);
    if (queue.is_default && earlier != site.queues.end()) {
      earlier->is_default = false;
      remarks.add("a later partition is the default in place of these, as in Slurm", earlier->name);
    }
    if (queue.state != "UP") remarks.add("these partitions are not up, so their jobs are refused", queue.name);
    site.queues.push_back(std::move(queue));
    nodes.add_partition(record["nodes"]);
  }
}

Configuration assemble_configuration(const ClusterRecords& records, const std::string& file, Remarks& remarks) {
  NodeTable nodes(remarks);
  for (const Record& record : records.nodes) nodes.add_nodes(record);
  for (const Record& record : records.node_sets) nodes.add_node_set(record);
  for (const Field& list : records.unusable_nodes) nodes.leave_out(list);
  Site site;
  add_partitions(records.partitions, nodes, site, remarks);
  NodeTable::Classes sorted = nodes.sort_into_classes();
  auto& [classes, of_partition] = sorted;
  if (classes.empty()) throw InputError("{}: every node is down or a future one; change their State", file);
  if (classes.size() > Cluster::kMaxClasses)
    throw InputError("{}: more than the limit of {} kinds of node; merge similar ones", file, Cluster::kMaxClasses);
  for (std::size_t queue = 0; queue < site.queues.size(); ++queue) {
    site.queues[queue].limits.allow_only(of_partition[queue], static_cast<int>(classes.size()));
  }
  read_power_saving(records, sorted, remarks);
  site.node_use = read_node_use(records.settings, remarks);
  for (const auto& [key, field] : records.settings.fields) {
    if (is_among(key, kSchedulerKeys)) site.scheduler_keys[key] = {field.name, field.value};
  }
  return {std::move(classes), std::move(site), records.is_slurm_conf};
}

}  // namespace

bool is_configuration(const std::string& bytes) {
  constexpr int kLinesTried = 5;
  try {
    std::istringstream stream(bytes);
    TextInput input(stream, "");
    for (int tried = 0; tried < kLinesTried;) {
      const std::string_view line = trimmed(input.next_line().value_or("no more"));
      if (is_empty_row(line) || line.starts_with('#')) continue;
      const std::string_view key = leading_key(line);
      if (is_among(key, "NodeName PartitionName") || is_among(key, kSchedulerKeys) ||
          is_among(key, kClusterKeys.settled) || (tried == 0 && !included_name(line).empty())) {
        return true;
      }
      tried += key.empty() ? 1 : 0;
    }
  } catch (const InputError&) {
    return false;  // Whoever reads it in earnest reports it.
  }
  return false;
}

Configuration read_configuration(const std::string& bytes, const std::filesystem::path& file,
                                 const std::optional<std::filesystem::path>& partitions) {
  Remarks remarks(file.filename().string());
  const std::vector<Line> lines = split_lines(bytes, file.string());
  ClusterRecords records = is_node_listing(lines) ? read_listed_records(lines, remarks)
                                                  : read_conf_records(lines, file.parent_path(), remarks);
  if (records.nodes.empty()) {
    throw InputError(
        "{}: no NodeName defines a node; give the whole slurm.conf, or the output of 'scontrol show nodes'",
        file.string());
  }
  if (partitions) records.partitions = read_listed_partitions(*partitions, remarks);
  if (!records.is_slurm_conf) {
    constexpr std::string_view kAssumed = "scontrol's nodes lack the cluster's settings, so this is assumed";
    remarks.add(kAssumed, "cores and memory are shared and consumable");
    if (records.partitions.empty()) {
      records.partitions = partitions_of_nodes(records.nodes);
      remarks.add(kAssumed, "partitions have no limits (site.partitions gives them)");
    }
  }
  Configuration configuration = assemble_configuration(records, file.string(), remarks);
  remarks.append_to(configuration.notices);
  return configuration;
}

std::vector<std::filesystem::path> included_files(const std::string& bytes, const std::filesystem::path& file) {
  Remarks unheard("");
  const std::vector<Line> lines = split_lines(bytes, file.string());
  return is_node_listing(lines) ? std::vector<std::filesystem::path>()
                                : parse_conf(lines, file.parent_path(), unheard).included;
}

}  // namespace egret::slurm
