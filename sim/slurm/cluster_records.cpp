#include "sim/slurm/cluster_records.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

namespace egret::slurm {
namespace {

constexpr KeyTable kNodeKeys{
    .settled =
        "BcastAddr Boards CoreSpecCount CoresPerSocket CpuBind CPUs CpuSpecList Feature Features Gres MemSpecLimit "
        "NodeAddr NodeHostname Port Procs RealMemory Reason Sockets SocketsPerBoard State ThreadsPerCore TmpDisk "
        "Weight "
        // Only scontrol prints the rest.
        "ActiveFeatures Alloc* Arch AvailableFeatures AveWatts BootTime CapWatts CfgTRES Comment ConsumedJoules "
        "CPUAlloc CPUEfctv CPUErr CPULoad CPUTot CurrentWatts ExtSensors* Extra FreeMem GresDrain GresUsed Instance* "
        "LastBusyTime LowestJoules MCS_label NextState OS Owner Partitions ReservationName ResumeAfterTime "
        "SlurmdStartTime Version",
    .unmodelled = "RestrictedCoresPerGPU Topology"};

constexpr KeyTable kPartitionKeys{
    .settled =
        "AllocNodes AllowAccounts AllowQos CpuBind Default DefMemPerCPU DefMemPerNode DenyAccounts DenyQos "
        "DisableRootJobs GraceTime Hidden MaxNodes MaxTime MinNodes Nodes OverSubscribe PreemptMode "
        "Priority PriorityJobFactor PriorityTier QOS ResumeTimeout SelectTypeParameters Shared State SuspendTime* "
        "TRESBillingWeights DefaultTime DefMemPerGPU ExclusiveUser JobDefaults LLN MaxCPUsPerNode MaxCPUsPerSocket "
        "MaxMemPerCPU MaxMemPerNode OverTimeLimit "
        // A log has only the jobs that these let in, with the cores and in the partition that they gave.
        "AllowGroups Alternate DefCpuPerGPU ReqResv RootOnly "
        // Only scontrol prints the rest.
        "NodeSets TotalCPUs TotalNodes TRES",
    .unmodelled = "ExclusiveTopo PowerDownOnIdle Topology"};

void unify_keys(Record& record) {
  for (const auto& [other, key] : {std::pair{"procs", "cpus"},
                                   {"feature", "features"},
                                   {"availablefeatures", "features"},
                                   {"shared", "oversubscribe"}}) {
    if (const auto field = record.fields.extract(other)) record.fields.insert_or_assign(key, field.mapped());
  }
}

/// A DEFAULT line adds to the earlier ones.
void add_with_defaults(Record record, Record& defaults, std::vector<Record>& records) {
  Record inherited = defaults;
  record.fields.merge(inherited.fields);
  (record.head.is("DEFAULT") ? defaults : records.emplace_back()) = std::move(record);
}

void note_configured_state(const Record& record, std::string_view usual, ClusterRecords& cluster, Remarks& remarks) {
  const Field* const field = record.find("state");
  const std::string_view state = field != nullptr ? field->value : usual;
  if (is_among(state, "DOWN DRAIN* FAIL FAILING FUTURE")) {
    cluster.unusable_nodes.push_back(record.head);
    remarks.add_detail("these nodes are configured as down, drained or future ones, and are left out",
                       record.head.value);
  } else if (is_among(state, "CLOUD")) {
    remarks.add("these cloud nodes count as always up", record.head.value);
  } else if (!is_among(state, "UNKNOWN IDLE")) {
    field->fail("give UNKNOWN, DOWN, DRAIN, FAIL, FAILING, FUTURE or CLOUD");
  }
}

/// The state at one moment says nothing of the time of a log.
void note_listed_state(const Record& record, ClusterRecords& cluster, Remarks& remarks) {
  const auto has = [&](const char* word) { return boost::icontains(record.at("State").value, word); };
  if (has("FUTURE")) {
    cluster.unusable_nodes.push_back(record.head);
    remarks.add_detail("these future nodes are left out", record.head.value);
  } else if (has("DOWN") || has("DRAIN") || has("FAIL") || has("MAINT")) {
    remarks.add(
        "these nodes were down or drained at that moment, and count as working; platform.add_nodes removes nodes",
        record.head.value);
  }
}

}  // namespace

bool is_node_listing(const std::vector<Line>& lines) {
  return std::ranges::any_of(lines, [](const Line& line) {
    return boost::icontains(std::string_view(line.text).substr(0, line.text.find('#')), "CPUTot=");
  });
}

ClusterRecords read_conf_records(const std::vector<Line>& lines, const std::filesystem::path& folder,
                                 Remarks& remarks) {
  ClusterRecords cluster{.is_slurm_conf = true};
  Record node_defaults;
  Record partition_defaults;
  for (Record& record : parse_conf(lines, folder, remarks).records) {
    const std::string kind = record.head.key();
    unify_keys(record);
    if (kind == "nodename") {
      remarks.sort_out(record, kNodeKeys);
      add_with_defaults(std::move(record), node_defaults, cluster.nodes);
    } else if (kind == "partitionname") {
      remarks.sort_out(record, kPartitionKeys);
      if (record.head.is("DEFAULT") && record.fields.erase("selecttypeparameters") > 0)
        remarks.add_detail("partitions do not inherit these from DEFAULT, as in Slurm", "SelectTypeParameters");
      add_with_defaults(std::move(record), partition_defaults, cluster.partitions);
    } else if (kind == "nodeset") {
      remarks.sort_out(record, {"Nodes Feature", ""});
      cluster.node_sets.push_back(std::move(record));
    } else if (kind == "downnodes") {
      remarks.sort_out(record, {"State Reason", ""});
      note_configured_state(record, "DOWN", cluster, remarks);
    } else {
      if (!is_among(kind, kSchedulerKeys)) remarks.sort_out(record.head, kClusterKeys);

      cluster.settings.fields.insert_or_assign(kind, record.head);
    }
  }
  for (const Record& record : cluster.nodes) note_configured_state(record, "UNKNOWN", cluster, remarks);
  return cluster;
}

ClusterRecords read_listed_records(const std::vector<Line>& lines, Remarks& remarks) {
  ClusterRecords cluster;
  for (Record& record : parse_listing(lines, "NodeName PartitionName")) {
    const bool is_node = record.head.key() == "nodename";
    unify_keys(record);
    remarks.sort_out(record, is_node ? kNodeKeys : kPartitionKeys);
    if (is_node) {
      for (const char* name : {"CPUTot", "RealMemory", "Weight"}) record.at(name);
      note_listed_state(record, cluster, remarks);
    } else {
      for (const char* name : {"MaxTime", "Nodes", "State"}) record.at(name);
    }
    (is_node ? cluster.nodes : cluster.partitions).push_back(std::move(record));
  }
  return cluster;
}

std::vector<Record> partitions_of_nodes(const std::vector<Record>& nodes) {
  std::vector<Record> partitions;
  std::map<std::string, std::size_t> places;
  for (const Record& node : nodes) {
    const Field& names = node["partitions"];
    for (const std::string& name : names.list()) {
      const auto [place, is_new] = places.try_emplace(name, partitions.size());
      if (is_new) partitions.push_back({{"PartitionName", name, names.where}, {{"nodes", {"Nodes", "", names.where}}}});
      partitions[place->second].fields.at("nodes").value += node.head.value + ',';
    }
  }
  return partitions;
}

}  // namespace egret::slurm
