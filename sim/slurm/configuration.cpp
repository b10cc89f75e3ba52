#include "sim/slurm/configuration.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <numeric>
#include <set>
#include <sstream>

#include "models/core/error.hpp"
#include "sim/slurm/cluster_records.hpp"
#include "sim/slurm/node_table.hpp"
#include "sim/slurm/topology.hpp"
#include "sim/text/cells.hpp"
#include "sim/text/text_input.hpp"

namespace egret::slurm {
namespace {

constexpr std::size_t kMaxPartitions = 10'000;
constexpr std::int64_t kHighestPartitionPriority = 65'535;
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

std::optional<Bytes> memory_setting(const Field& field) {
  const auto memory = field.memory();
  if (memory > NodeUse::kMostDefaultMemory) field.fail("this is more than any node has; give megabytes");
  return memory == 0 ? std::nullopt : memory;
}

void read_select_parameters(const Field& field, NodeUse& use, Remarks& remarks) {
  for (const std::string& option : field.list()) {
    const bool names_unit =
        is_among(option, "CR_Core CR_CPU CR_Socket CR_Core_Memory CR_CPU_Memory CR_Socket_Memory CR_Memory");
    if (names_unit) {
      use.reserves_memory = boost::iends_with(option, "_Memory");
      use.gives_sockets = boost::istarts_with(option, "CR_Socket");
    }
    if (is_among(option, "CR_LLN")) use.prefers_least_loaded = true;
    // With CR_Memory alone, the consumable plugins let any number of jobs share a core. The last ones bind tasks to
    // cores.
    const bool is_modelled =
        is_among(option, "CR_Memory")
            ? use.exclusive == true
            : names_unit || is_among(option, "CR_LLN CR_CORE_DEFAULT_DIST_BLOCK CR_ONE_TASK_PER_CORE CR_Pack_Nodes");
    if (!is_modelled) remarks.add_unmodelled(field.name + '=' + option);
  }
}

void read_sharing(const Field& field, QueueRule& queue) {
  constexpr int kUsualJobsPerCore = 4;
  constexpr int kMostJobsPerCore = 1000;
  const std::string mode = field.value.substr(0, field.value.find(':'));
  if (!is_among(mode, "NO YES FORCE EXCLUSIVE")) field.fail("give NO, YES, FORCE or EXCLUSIVE");
  if (field.is("EXCLUSIVE")) queue.node_use.exclusive = true;
  if (!is_among(mode, "YES FORCE")) return;
  queue.forces_sharing = is_among(mode, "FORCE");
  queue.sharing = mode == field.value
                      ? kUsualJobsPerCore
                      : static_cast<int>(Field{field.name, field.value.substr(mode.size() + 1), field.where}.integer(
                            1, kMostJobsPerCore));
}

/// Gives the classes what the partitions say of their cores: how many jobs share one, and how many a partition may use.
void count_cores(const ClusterRecords& records, NodeTable::Classes& sorted, Site& site, const std::string& file) {
  constexpr int kMostCoreParts = 16'000;
  std::vector<std::int64_t> parts(sorted.classes.size(), 1);
  for (std::size_t partition = 0; partition < site.queues.size(); ++partition) {
    QueueRule& queue = site.queues[partition];
    const Record& record = records.partitions[partition];
    for (const ClassId id : sorted.of_partition[partition]) {
      NodeClass& nodes = sorted.classes[id];
      nodes.jobs_per_core = std::max(nodes.jobs_per_core, queue.sharing);
      parts[id] = std::lcm(parts[id], queue.sharing);
      if (parts[id] > 1 && parts[id] * nodes.cores > kMostCoreParts)
        record["oversubscribe"].fail(
            fmt::format("a node's cores would have more than the limit of {} parts; share less", kMostCoreParts));
      const std::int64_t sockets = (nodes.cores + nodes.cores_per_socket - 1) / nodes.cores_per_socket;
      const std::int64_t most =
          std::min<std::int64_t>(record["maxcpuspernode"].limit().value_or(nodes.cores),
                                 sockets * record["maxcpuspersocket"].limit().value_or(nodes.cores));
      if (most < nodes.cores)
        nodes.resources.push_back(
            {queue.core_limit = fmt::format("{}:{}", NodeResource::kCoreParts, queue.name), most});
    }
  }
  for (std::size_t id = 0; id < parts.size(); ++id) {
    NodeClass& nodes = sorted.classes[id];
    if (parts[id] > 1) nodes.resources.push_back({std::string(NodeResource::kCoreParts), parts[id] * nodes.cores});
    nodes.cores *= nodes.jobs_per_core;
    if (nodes.resources.size() > NodeResource::kMostInNode)
      throw InputError(
          "{}: the node {} has more than the limit of {} generic resources and limits on its cores; leave out those "
          "that no job needs",
          file, quote(nodes.node_names.front()), NodeResource::kMostInNode);
  }
}

/// Each entry is NAME[:COUNT], or in old files NAME*COUNT.
CountedLimits read_licences(const Field& list) {
  CountedLimits licences;
  for (const std::string& entry : Field{list.name, boost::replace_all_copy(list.value, ";", ","), list.where}.list()) {
    const std::size_t end = entry.find_first_of(":*");
    licences["license/" + boost::to_lower_copy(entry.substr(0, end))] +=
        end == std::string::npos ? 1 : Field{list.name, entry.substr(end + 1), list.where}.count(0, UINT32_MAX);
  }
  return licences;
}

void read_access(const Record& record, QueueRule& queue) {
  for (const auto& [key, names] : {std::pair{"allowqos", &queue.allow_qos},
                                   {"denyqos", &queue.deny_qos},
                                   {"allowaccounts", &queue.allow_accounts},
                                   {"denyaccounts", &queue.deny_accounts}}) {
    if (!record[key].is("ALL")) *names = record[key].list();
  }
  if (const Field* state = record.find("state")) {
    if (!is_among(state->value, "UP DOWN DRAIN INACTIVE")) state->fail("give UP, DOWN, DRAIN or INACTIVE");
    queue.state = boost::to_upper_copy(state->value);
  }
  if (const Field* field = record.find("default")) queue.is_default = field->yes();
}

void read_priorities(const Record& record, QueueRule& queue) {
  for (const auto& [key, priority] :
       {std::pair{"prioritytier", &queue.priority_tier}, {"priorityjobfactor", &queue.priority_job_factor}}) {
    const Field* const field =
        record.find(record.find("priority") != nullptr ? "priority" : key);  // The old key overrides both.
    if (field != nullptr) *priority = static_cast<int>(field->count(0, kHighestPartitionPriority));
  }
  queue.grace_time = record["gracetime"].limit().value_or(0);
}

/// All of a PartitionName record but its nodes.
QueueRule read_partition(const Record& record, Remarks& remarks) {
  if (record.head.value.empty() || record.head.value.find_first_of(", =") != std::string::npos)
    record.head.fail("give it one name");
  QueueRule queue{.name = record.head.value, .limits = {}, .node_use = read_node_use(record, remarks)};
  // Slurm keeps whole minutes.
  if (const auto time = record["maxtime"].duration()) queue.limits.max_time = std::ceil(*time / 60) * 60;
  queue.limits.max_nodes = record["maxnodes"].limit();
  if (const auto nodes = record["minnodes"].limit(); nodes > 1) queue.limits.min_nodes = nodes;
  if (const Field* field = record.find("oversubscribe")) read_sharing(*field, queue);
  if (const auto time = record["defaulttime"].duration(); time > 0) queue.default_time = std::ceil(*time / 60) * 60;
  if (const Field* field = record.find("exclusiveuser")) queue.has_owned_nodes = field->yes();
  if (const Field* field = record.find("lln"); field != nullptr && field->yes())
    queue.node_use.prefers_least_loaded = true;
  read_access(record, queue);
  read_priorities(record, queue);
  for (const auto& [key, text] : {std::pair{"qos", &queue.qos},
                                  {"preemptmode", &queue.preempt_mode},
                                  {"tresbillingweights", &queue.billing_weights}}) {
    if (!record[key].is_unset()) *text = record[key].value;
  }
  return queue;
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
      remarks.add_detail("a later partition is the default in place of these, as in Slurm", earlier->name);
    }
    if (queue.state != "UP") remarks.add("these partitions are not up, so their jobs are refused", queue.name);
    site.queues.push_back(std::move(queue));
    nodes.add_partition(record["nodes"]);
  }
}

Configuration assemble_configuration(const ClusterRecords& records, const std::filesystem::path& path,
                                     Remarks& remarks) {
  const std::string file = path.string();
  const auto counts_sockets = [](const Record& record) {
    return boost::icontains(record["selecttypeparameters"].value, "CR_Socket") ||
           !record["maxcpuspersocket"].is_unset();
  };
  NodeTable nodes(remarks, counts_sockets(records.settings) || std::ranges::any_of(records.partitions, counts_sockets));
  for (const Record& record : records.nodes) nodes.add_nodes(record);
  for (const Record& record : records.node_sets) nodes.add_node_set(record);
  for (const Field& list : records.unusable_nodes) nodes.leave_out(list);
  Site site;
  add_partitions(records.partitions, nodes, site, remarks);
  site.licences = read_licences(records.settings["licenses"]);
  if (const Field* field = records.settings.find("resvoverrun"))
    site.reservation_overrun = field->duration().value_or(kNever);
  site.switches = read_topology(records.settings, path.parent_path(), remarks);
  const std::vector<std::vector<std::string>> fabrics = fabrics_of(site.switches);
  const bool may_span = boost::icontains(records.settings["topologyparam"].value, "TopoOptional");
  for (std::size_t fabric = 1; fabric < fabrics.size() && !may_span; ++fabric)
    nodes.set_fabric(fabrics[fabric], static_cast<int>(fabric));
  if (may_span) site.switches.clear();
  NodeTable::Classes sorted = nodes.sort_into_classes();
  auto& [classes, of_partition] = sorted;
  if (classes.empty()) throw InputError("{}: every node is down or a future one; change their State", file);
  if (classes.size() > Cluster::kMaxClasses)
    throw InputError("{}: more than the limit of {} kinds of node; merge similar ones", file, Cluster::kMaxClasses);
  for (std::size_t queue = 0; queue < site.queues.size(); ++queue) {
    site.queues[queue].limits.allow_only(of_partition[queue], static_cast<int>(classes.size()));
  }
  count_cores(records, sorted, site, file);
  read_power_saving(records, sorted, remarks);
  site.node_use = read_node_use(records.settings, remarks);
  for (const auto& [key, field] : records.settings.fields) {
    if (is_among(key, kSchedulerKeys)) site.scheduler_keys[key] = {field.name, field.value};
  }
  // A requeued job waits for its credential to expire.
  for (const std::string& option : records.settings["authinfo"].list()) {
    if (boost::istarts_with(option, "cred_expire="))
      site.scheduler_keys["requeue_delay"] = {"requeue_delay", option.substr(option.find('=') + 1)};
  }
  return {std::move(classes), std::move(site), records.is_slurm_conf};
}

/// Those of the whole cluster, and the files that are included.
std::pair<Record, std::vector<std::filesystem::path>> settings_of(const std::string& bytes,
                                                                  const std::filesystem::path& file) {
  Remarks unheard("");
  const std::vector<Line> lines = split_lines(bytes, file.string());
  if (is_node_listing(lines)) return {};
  ConfRecords conf = parse_conf(lines, file.parent_path(), unheard);
  Record settings;
  for (const Record& record : conf.records) settings.fields.insert_or_assign(record.head.key(), record.head);
  return {std::move(settings), std::move(conf.included)};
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
  Configuration configuration = assemble_configuration(records, file, remarks);
  remarks.append_to(configuration.notices);
  return configuration;
}

std::vector<std::filesystem::path> included_files(const std::string& bytes, const std::filesystem::path& file) {
  auto [settings, included] = settings_of(bytes, file);
  if (const auto topology = topology_file(settings, file.parent_path())) included.push_back(*topology);
  return included;
}

std::string cluster_name(const std::string& bytes, const std::filesystem::path& file) {
  return settings_of(bytes, file).first["clustername"].value;
}

NodeUse read_node_use(const Record& record, Remarks& remarks) {
  NodeUse use{.default_memory_per_core = memory_setting(record["defmempercpu"]),
              .default_memory_per_node = memory_setting(record["defmempernode"]),
              .default_memory_per_gpu = memory_setting(record["defmempergpu"]),
              .most_memory_per_core = memory_setting(record["maxmempercpu"]),
              .most_memory_per_node = memory_setting(record["maxmempernode"])};
  for (const std::string& entry : record["jobdefaults"].list()) {  // As scontrol prints it.
    if (boost::istarts_with(entry, "DefMemPerGPU="))
      use.default_memory_per_gpu =
          memory_setting({"DefMemPerGPU", entry.substr(entry.find('=') + 1), record.head.where});
  }
  if (const Field* field = record.find("overtimelimit"); field != nullptr && !field->is("NONE"))
    use.overtime = field->duration().value_or(kYear);
  if (use.default_memory_per_core && record.find("defmempernode") != nullptr) {
    use.default_memory_per_core.reset();
    remarks.add_detail("these give way to DefMemPerNode, as in Slurm", "DefMemPerCPU");
  }
  if (const Field* type = record.find("selecttype")) {
    if (is_among(type->value, "select/linear linear")) {
      use.exclusive = true;
      use.reserves_memory = false;
    } else if (!is_among(type->value, "select/cons_res select/cons_tres cons_res cons_tres")) {
      remarks.add_unmodelled(type->name + '=' + type->value);
    }
  }
  read_select_parameters(record["selecttypeparameters"], use, remarks);
  return use;
}

}  // namespace egret::slurm
