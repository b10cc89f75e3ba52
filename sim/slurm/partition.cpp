#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

#include "sim/slurm/cluster_records.hpp"

namespace egret::slurm {
namespace {

constexpr std::int64_t kHighestPartitionPriority = 65'535;

std::optional<Bytes> default_memory(const Field& field) {
  const auto memory = field.memory();
  if (memory > NodeUse::kMostDefaultMemory) field.fail("this is more than any node has; give megabytes");
  return memory == 0 ? std::nullopt : memory;
}

void read_select_parameters(const Field& field, NodeUse& use, Remarks& remarks) {
  for (const std::string& option : field.list()) {
    const bool names_unit =
        is_among(option, "CR_Core CR_CPU CR_Socket CR_Core_Memory CR_CPU_Memory CR_Socket_Memory CR_Memory");
    if (names_unit) use.reserves_memory = boost::iends_with(option, "_Memory");
    // With CR_Memory alone, the consumable plugins let any number of jobs share a core.
    const bool is_modelled =
        is_among(option, "CR_Core CR_CPU CR_Core_Memory CR_CPU_Memory CR_CORE_DEFAULT_DIST_BLOCK") ||
        (is_among(option, "CR_Memory") && use.exclusive == true);
    if (!is_modelled) remarks.add_unmodelled(field.name + '=' + option);
  }
}

void read_sharing(const Field& field, NodeUse& use, Remarks& remarks) {
  const std::string mode = field.value.substr(0, field.value.find(':'));
  if (!is_among(mode, "NO YES FORCE EXCLUSIVE")) field.fail("give NO, YES, FORCE or EXCLUSIVE");
  if (field.is("EXCLUSIVE")) {
    use.exclusive = true;
  } else if (!field.is("NO") && !field.value.ends_with(":1")) {
    remarks.add_unmodelled(field.name + '=' + mode);
  }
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

}  // namespace

NodeUse read_node_use(const Record& record, Remarks& remarks) {
  NodeUse use{.default_memory_per_core = default_memory(record["defmempercpu"]),
              .default_memory_per_node = default_memory(record["defmempernode"])};
  if (use.default_memory_per_core && record.find("defmempernode") != nullptr) {
    use.default_memory_per_core.reset();
    remarks.add("these give way to DefMemPerNode, as in Slurm", "DefMemPerCPU");
  }
  if (const Field* type = record.find("selecttype")) {
    if (type->is("select/linear")) {
      use.exclusive = true;
      use.reserves_memory = false;
    } else if (!type->is("select/cons_res") && !type->is("select/cons_tres")) {
      remarks.add_unmodelled(type->name + '=' + type->value);
    }
  }
  read_select_parameters(record["selecttypeparameters"], use, remarks);
  return use;
}

QueueRule read_partition(const Record& record, Remarks& remarks) {
  if (record.head.value.empty() || record.head.value.find_first_of(", =") != std::string::npos)
    record.head.fail("give it one name");
  QueueRule queue{.name = record.head.value, .limits = {}, .node_use = read_node_use(record, remarks)};
  // Slurm keeps whole minutes.
  if (const auto time = record["maxtime"].duration()) queue.limits.max_time = std::ceil(*time / 60) * 60;
  queue.limits.max_nodes = record["maxnodes"].limit();
  if (const auto nodes = record["minnodes"].limit(); nodes > 1) queue.limits.min_nodes = nodes;
  if (const Field* field = record.find("oversubscribe")) read_sharing(*field, queue.node_use, remarks);
  read_access(record, queue);
  read_priorities(record, queue);
  for (const auto& [key, text] : {std::pair{"qos", &queue.qos},
                                  {"preemptmode", &queue.preempt_mode},
                                  {"tresbillingweights", &queue.billing_weights}}) {
    if (!record[key].is_unset()) *text = record[key].value;
  }
  return queue;
}

}  // namespace egret::slurm
