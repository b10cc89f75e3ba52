#include "sim/slurm/scheduler_settings.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "models/core/error.hpp"
#include "sim/slurm/partition.hpp"
#include "sim/slurm/scheduler_keys.hpp"

namespace egret::slurm {
namespace {

const std::array<Parameter<std::string>, 5> kSiteKeys{
    Parameter<std::string>({.name = "slurm.SelectType", .help = "select/cons_tres, or select/linear for whole nodes."}),
    Parameter<std::string>(
        {.name = "slurm.SelectTypeParameters", .help = "CR_Core, or CR_Core_Memory to reserve memory."}),
    Parameter<std::string>({.name = "slurm.DefMemPerCPU", .help = "Megabytes for a job that asks for none."}),
    Parameter<std::string>({.name = "slurm.DefMemPerNode", .help = "The same for each of its nodes."}),
    Parameter<std::string>({.name = "slurm.AccountingStorageEnforce",
                            .help = "Which of associations, limits and qos are enforced, or none."})};
const Parameter<std::string> kSchedulerParameters({.name = "slurm.SchedulerParameters",
                                                   .help = "Replaces the whole list of options.",
                                                   .used_by = "by the policy slurm"});

/// Where a key is said to stand. A site does not keep the lines of its files.
constexpr const char* kSiteSettings = "Slurm's settings";

/// These tune how a pass shares the controller with other work, or have nothing to do with scheduling.
constexpr std::string_view kOptionsWithoutEffect =
    "allow_zero_lic bb_array_stage_cnt bf_continue bf_max_time bf_yield_* build_queue_timeout disable_* enable_* "
    "Ignore_NUMA ignore_prefer_validation kill_invalid_depend max_array_tasks max_depend_depth max_rpc_cnt "
    "max_sched_time max_script_size max_submit_line_size no_backup_scheduling no_env_cache nohold_on_prolog_fail "
    "requeue_setup_env_fail salloc_wait_nodes sbatch_wait_nodes spec_cores_first step_retry_* send_user_signal";

Record keys_of(const Site& site) {
  Record record;
  for (const auto& [key, setting] : site.scheduler_keys)
    record.fields[key] = {setting.name, setting.value, kSiteSettings};
  return record;
}

Field overriding(const std::string& parameter, std::string value) {
  return {parameter.substr(parameter.find('.') + 1), std::move(value), "--set"};
}

/// Makes each option of a list a field of its own. Newer releases have the preempt_* ones in a list by themselves.
void spread_options(Record& keys, const char* list_key, const std::string& prefix) {
  const auto list = keys.fields.extract(list_key);
  for (const std::string& option : list ? list.mapped().list() : std::vector<std::string>()) {
    const std::string name = option.substr(0, option.find('='));
    const Field field{name, option.substr(std::min(name.size() + 1, option.size())), list.mapped().where};
    const std::string key = field.key() == "max_job_bf" ? "bf_max_job_test" : prefix + field.key();
    keys.fields.insert_or_assign(is_among(name, kOptionsWithoutEffect) ? field.key() : key, field);
  }
}

void read_rules_by_name(Site& site, Remarks& remarks) {
  SchedulerConfig& config = site.scheduler;
  const auto add_mode = [&](const std::string& name, const std::string& text) {
    const auto mode = read_preempt_mode({"PreemptMode", text, name}, remarks);
    if (mode) config.preemption.modes[name] = *mode;
  };
  for (const QueueRule& queue : site.queues) {
    if (config.preemption.type == SchedulerConfig::PreemptType::kByPartition) add_mode(queue.name, queue.preempt_mode);
    if (queue.billing_weights.empty()) continue;
    config.priority.billing[queue.name] =
        read_tres_weights({"TRESBillingWeights", queue.billing_weights, queue.name}, remarks);
  }
  if (config.preemption.type != SchedulerConfig::PreemptType::kByQos) return;
  for (const auto& [name, qos] : site.qos) add_mode(name, qos.preempt_mode);
}

void check_no_preemption_loop(const Site& site) {
  std::set<std::string_view> left;
  for (const auto& [name, qos] : site.qos) left.insert(name);
  const auto preempts_none_left = [&](std::string_view name) {
    return std::ranges::none_of(site.find_qos(name)->preempts,
                                [&](const std::string& other) { return other != name && left.contains(other); });
  };
  while (std::erase_if(left, preempts_none_left) > 0) continue;
  if (!left.empty())
    throw InputError("the QOS {} leads to a circle of QOS that preempt each other; break it", quote(*left.begin()));
}

void note_missing_files(const Site& site, Remarks& remarks) {
  const SchedulerConfig::Priority& priority = site.scheduler.priority;
  const bool is_by_qos = site.scheduler.preemption.type == SchedulerConfig::PreemptType::kByQos;
  constexpr std::string_view kTopic = "these need files that are not given";
  if (site.qos.empty() && (is_by_qos || (priority.is_multifactor && priority.qos_weight > 0)))
    remarks.add(kTopic, "the priorities and preemption of QOS (site.qos)");
  if (!priority.is_multifactor || priority.fair_share_weight == 0) return;
  if (site.accounts.empty())
    remarks.add(kTopic, "fair share, which gives each account and user one share (site.associations)");
}

}  // namespace

void override_site_keys(std::optional<Site>& site, const Settings& settings, std::vector<std::string>& notices) {
  Record given;
  for (const Parameter<std::string>& parameter : kSiteKeys) {
    const auto value = settings.find(parameter);
    if (!value) continue;
    const Field field = overriding(parameter.name(), *value);
    given.fields[field.key()] = field;
    if (!site) site.emplace();
    if (!field.key().starts_with("defmem")) site->scheduler_keys[field.key()] = {field.name, field.value};
  }
  if (given.fields.empty()) return;
  const bool selects = given.find("selecttype") != nullptr || given.find("selecttypeparameters") != nullptr;
  const bool has_defaults = given.find("defmempercpu") != nullptr || given.find("defmempernode") != nullptr;
  Remarks remarks(kSiteSettings);
  if (selects) given.fields.merge(keys_of(*site).fields);
  const NodeUse use = read_node_use(given, remarks);
  NodeUse& own = site->node_use;
  if (selects) std::tie(own.exclusive, own.reserves_memory) = std::tie(use.exclusive, use.reserves_memory);
  if (has_defaults) {
    own.default_memory_per_core = use.default_memory_per_core;
    own.default_memory_per_node = use.default_memory_per_node;
  }
  remarks.append_to(notices);
}

void configure_scheduler(Site& site, const Settings& settings, std::vector<std::string>& notices) {
  Record keys = keys_of(site);
  if (const auto list = settings.find(kSchedulerParameters))
    keys.fields["schedulerparameters"] = overriding(kSchedulerParameters.name(), *list);
  spread_options(keys, "schedulerparameters", "");
  spread_options(keys, "preemptparameters", "preempt_");

  Remarks remarks(kSiteSettings);
  SchedulerConfig& config = site.scheduler = {.selects_whole_nodes = site.node_use.exclusive.value_or(false)};
  for (const SchedulerSetting& setting : scheduler_settings()) {
    const auto own = keys.fields.extract(boost::to_lower_copy(std::string(setting.name())));
    const auto given = settings.value(setting.parameter->name);
    if (given || own)
      setting.apply(given ? overriding(setting.parameter->name, to_text(*given)) : own.mapped(), config, remarks);
    if ((given || own) && !config.priority.is_multifactor && setting.name().starts_with("Priority") &&
        setting.name() != "PriorityType")
      remarks.add("these have no effect without PriorityType=priority/multifactor", std::string(setting.name()));
  }
  if (config.backfill.interval <= 0) config.backfill = {.is_on = false};
  config.priority.period = std::max(1.0, std::round(config.priority.period));
  for (const auto& [key, field] : keys.fields) {
    // The dampening is for the classic fair share alone, and the time slice for gang scheduling.
    constexpr std::string_view kSettled =
        "SelectType* AccountingStorageEnforce FairShareDampeningFactor SchedulerTimeSlice";
    const bool is_off = !field.value.empty() && (field.is_unset() || field.value.ends_with("/none"));
    if (!is_among(key, kSettled) && !is_among(key, kOptionsWithoutEffect) && !is_off)
      remarks.add_unmodelled(field.name);
  }
  read_rules_by_name(site, remarks);
  if (config.preemption.type == SchedulerConfig::PreemptType::kByQos) check_no_preemption_loop(site);
  note_missing_files(site, remarks);
  remarks.append_to(notices);
}

}  // namespace egret::slurm
