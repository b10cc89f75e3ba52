#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <cctype>
#include <cmath>
#include <functional>
#include <utility>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "models/site/scheduler_config.hpp"
#include "sim/slurm/cluster_records.hpp"
#include "sim/slurm/configuration.hpp"
#include "sim/slurm/field.hpp"
#include "sim/text/cells.hpp"

namespace egret::slurm {
namespace {

/// A key of slurm.conf, or an option of SchedulerParameters, that Slurm's scheduler reads. Each is also a parameter.
struct SchedulerSetting {
  using Apply = std::function<void(const Field&, SchedulerConfig&, Remarks&)>;

  const ParameterInfo* parameter;
  Apply apply;

  std::string_view name() const { return std::string_view(parameter->name).substr(parameter->name.find('.') + 1); }
};

using Config = SchedulerConfig;
using Main = Config::Main;
using Backfill = Config::Backfill;
using Priority = Config::Priority;
using Preemption = Config::Preemption;

/// Where a parameter is said to stand.
constexpr const char* kTyped = "--set";

constexpr double kMostJobs = 1e9;
constexpr double kHighestWeight = UINT32_MAX;

template <class Part>
Part& part_of(Config& config) {
  return std::get<Part&>(std::tie(config.main, config.backfill, config.priority, config.preemption));
}

ParameterInfo described(const char* name, const char* help, ParameterValue type) {
  ParameterInfo info;
  info.name = fmt::format("slurm.{}", name);
  info.help = help;
  info.type = std::move(type);
  constexpr std::array kUsers{"by a simulation",
                              "by the policy slurm, or a policy.score that names site_priority or fair_share",
                              "by the policy slurm"};
  info.used_by = kUsers[static_cast<std::size_t>(use_of(name))];
  return info;
}

SchedulerSetting text(const char* name, const char* help, SchedulerSetting::Apply apply) {
  return {&declare_parameter(described(name, help, std::string())), std::move(apply)};
}

template <class Part, class Number>
SchedulerSetting number(const char* name, const char* help, Number Part::* member, double min, double max,
                        std::string_view unit = "") {
  ParameterInfo info = described(name, help, std::int64_t{0});
  info.unit = unit;
  info.min = min;
  info.max = max;
  const std::int64_t scale = unit == "min" ? 60 : 1;
  const auto apply = [=](const Field& field, Config& config, Remarks& remarks) {
    const auto value = parse_number(field.value);
    const bool is_out_of_range = value < min || value > max || (min < 0 && value == 0);
    // A site's option is taken as Slurm takes it. A key, or what is typed for Egret, must be right.
    if (value && is_out_of_range && field.where != kTyped && std::islower(static_cast<unsigned char>(*name)) != 0)
      return remarks.add_detail("these are out of range, so their defaults hold, as in Slurm",
                                field.name + '=' + field.value);
    part_of<Part>(config).*member = static_cast<Number>(scale * field.integer(std::llround(min), std::llround(max)));
  };
  return {&declare_parameter(std::move(info)), apply};
}

template <class Part>
SchedulerSetting flag(const char* name, const char* help, bool Part::* member) {
  const auto apply = [=](const Field& field, Config& config, Remarks& /*remarks*/) {
    part_of<Part>(config).*member = field.value.empty() || field.yes();
  };
  return {&declare_parameter(described(name, help, false)), apply};
}

template <class Part>
SchedulerSetting duration(const char* name, const char* help, Seconds Part::* member) {
  return text(name, help, [=](const Field& field, Config& config, Remarks& /*remarks*/) {
    part_of<Part>(config).*member = field.duration().value_or(0);
  });
}

/// Slurm takes a plugin's name with or without its kind.
std::size_t plugin(const Field& field, std::string_view kind, const std::vector<std::string>& names) {
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (field.is(names[index]) || field.is(fmt::format("{}/{}", kind, names[index]))) return index;
  }
  field.fail(fmt::format("give {0}/{1}", kind, fmt::join(names, fmt::format(" or {}/", kind))));
}

void read_priority_flags(const Field& field, Config& config, Remarks& remarks) {
  Priority& priority = config.priority;
  for (const std::string& name : field.list()) {
    if (is_among(name, "ACCRUE_ALWAYS")) priority.ages_from_submission = true;
    if (is_among(name, "SMALL_RELATIVE_TO_TIME")) priority.size_is_per_minute = true;
    if (is_among(name, "NO_FAIR_TREE DEPTH_OBLIVIOUS")) priority.is_classic = true;
    if (is_among(name, "MAX_TRES")) priority.bills_largest = true;
    if (is_among(name, "NO_NORMAL_ALL NO_NORMAL_ASSOC")) priority.normalizes_association = false;
    if (is_among(name, "NO_NORMAL_ALL NO_NORMAL_PART")) priority.normalizes_partition = false;
    if (is_among(name, "NO_NORMAL_ALL NO_NORMAL_QOS")) priority.normalizes_qos = false;
    if (is_among(name, "NO_NORMAL_ALL NO_NORMAL_TRES")) priority.normalizes_tres = false;
    if (!is_among(name,
                  "ACCRUE_ALWAYS SMALL_RELATIVE_TO_TIME MAX_TRES NO_NORMAL_ALL NO_NORMAL_ASSOC NO_NORMAL_PART "
                  "NO_NORMAL_QOS NO_NORMAL_TRES FAIR_TREE NO_FAIR_TREE CALCULATE_RUNNING")) {
      remarks.add_unmodelled(field.name + '=' + name);
    }
  }
}

void read_usage_reset(const Field& field, Config& config, Remarks& /*remarks*/) {
  constexpr std::array kPeriods{"NONE", "NOW", "DAILY", "WEEKLY", "MONTHLY", "QUARTERLY", "YEARLY"};
  const auto* const period = std::ranges::find_if(kPeriods, [&](const char* name) { return field.is(name); });
  if (period == kPeriods.end()) field.fail(fmt::format("give one of {}", fmt::join(kPeriods, ", ")));
  config.priority.usage_reset = static_cast<Config::Reset>(period - kPeriods.begin());
}

/// A cluster's PreemptMode of OFF turns all preemption off. One that is not modelled leaves that of partitions and QOS.
/// Nothing for a QOS's "cluster".
std::optional<Config::PreemptMode> read_preempt_mode(const Field& field, Remarks& remarks) {
  std::optional<Config::PreemptMode> mode;
  for (const std::string& word : field.list()) {
    if (!is_among(word, "OFF ON REQUEUE CANCEL cluster SUSPEND GANG WITHIN PRIORITY CHECKPOINT"))
      field.fail("give OFF, REQUEUE, CANCEL or SUSPEND");
    if (is_among(word, "OFF CHECKPOINT")) mode = Config::PreemptMode::kOff;
    if (is_among(word, "SUSPEND ON")) mode = Config::PreemptMode::kSuspend;
    if (is_among(word, "REQUEUE")) mode = Config::PreemptMode::kRequeue;
    if (is_among(word, "CANCEL")) mode = Config::PreemptMode::kCancel;
    // Gang scheduling is what resumes a suspended job, and takes turns only where cores are oversubscribed.
    if (!is_among(word, "OFF ON REQUEUE CANCEL SUSPEND GANG cluster")) remarks.add_unmodelled(field.name + '=' + word);
  }
  return mode;
}

/// Such as "CPU=1.0,Mem=0.25G,GRES/gpu=2".
TresWeights read_tres_weights(const Field& field, Remarks& remarks) {
  constexpr std::string_view kUnits = "KMGTP";
  constexpr std::string_view kTypedGpu = "gres/gpu:";
  TresWeights weights;
  for (const std::string& entry : field.list()) {
    const std::string name = entry.substr(0, entry.find('='));
    std::string_view amount = std::string_view(entry).substr(std::min(name.size() + 1, entry.size()));
    const std::size_t unit = amount.empty() ? kUnits.npos : kUnits.find(static_cast<char>(std::toupper(amount.back())));
    amount.remove_suffix(unit != kUnits.npos ? 1 : 0);
    const auto weight = parse_number(amount);
    if (!weight || std::abs(*weight) > kHighestWeight) field.fail("write it like CPU=1.0,Mem=0.25G,GRES/gpu=2");
    // A unit says for how much of the resource the weight is. Memory is counted in megabytes.
    const double exponent = unit == kUnits.npos ? 0 : static_cast<double>(unit) + (is_among(name, "mem") ? -1 : 1);
    const double each = *weight / std::pow(1024, exponent);
    if (is_among(name, "cpu")) {
      weights.core = each;
    } else if (is_among(name, "mem")) {
      weights.megabyte = each;
    } else if (is_among(name, "node")) {
      weights.node = each;
    } else if (is_among(name, "gres/gpu")) {
      weights.gpu = each;
    } else if (boost::istarts_with(name, kTypedGpu)) {
      weights.typed_gpu[name.substr(kTypedGpu.size())] = each;
    } else {
      remarks.add_unmodelled(field.name + ' ' + name);
    }
  }
  return weights;
}

void read_cluster_preempt_mode(const Field& field, Config& config, Remarks& remarks) {
  config.preemption.mode = read_preempt_mode(field, remarks).value_or(Config::PreemptMode::kOff);
  if (field.is("OFF")) config.preemption.type = Config::PreemptType::kNone;
}

/// In the order in which they are to be applied.
const std::vector<SchedulerSetting> kSchedulerSettings{
    text("SchedulerType", "sched/backfill, or sched/builtin for the main scheduler alone.",
         [](const Field& field, Config& config, Remarks& /*remarks*/) {
           config.backfill.is_on = plugin(field, "sched", {"backfill", "builtin"}) == 0;
         }),
    number("default_queue_depth", "Jobs that a pass after a submission or an end looks at.", &Main::depth, 0,
           kMostJobs),
    number("partition_job_depth", "The same in each partition. 0: no limit.", &Main::partition_depth, 0, kMostJobs),
    number("sched_interval", "Between passes over the whole queue. -1: only backfill starts jobs.", &Main::interval, -1,
           1e6, "s"),
    number("batch_sched_delay", "The least time between passes for submissions.", &Main::batch_delay, 0, 1e6, "s"),
    flag("defer", "Ends wait for that time too.", &Main::defers),
    flag("assoc_limit_stop", "A job that an association's limit holds closes its partition.", &Main::stops_at_limits),
    number("requeue_delay", "A requeued job is eligible a second after this.", &Preemption::requeue_delay, 0, 1e6, "s"),
    number("bf_interval", "Between backfill passes. -1: there are none.", &Backfill::interval, -1, 10'800, "s"),
    number("bf_window", "How far ahead backfill reserves.", &Backfill::window, 1, 43'200, "min"),
    number("bf_resolution", "Reservations are rounded to this.", &Backfill::resolution, 1, 3600, "s"),
    number("bf_window_linear", "By which backfill's groups of ends widen. 0: they double.", &Backfill::window_step, 0,
           1e6, "s"),
    number("bf_max_job_test", "Jobs that a backfill pass tries.", &Backfill::most_tested, 1, 1e6),
    number("bf_max_job_user", "The same for each user. 0: no limit.", &Backfill::most_per_user, 0, kMostJobs),
    number("bf_max_job_part", "The same for each partition.", &Backfill::most_per_partition, 0, kMostJobs),
    number("bf_max_job_user_part", "The same for each user in each partition.", &Backfill::most_per_user_and_partition,
           0, kMostJobs),
    number("bf_max_job_assoc", "The same for each association, in place of each user.", &Backfill::most_per_association,
           0, kMostJobs),
    number("bf_max_job_start", "Jobs that a backfill pass starts. 0: no limit.", &Backfill::most_started, 0, kMostJobs),
    number("bf_max_job_array_resv", "Tasks of an array that get a reservation.", &Backfill::most_reserved_per_array, 0,
           1000),
    number("bf_job_part_count_reserve", "Jobs of a partition that get one. 0: no limit.",
           &Backfill::most_reserved_per_partition, 0, kMostJobs),
    number("bf_node_space_size", "Spans of time in backfill's plan.", &Backfill::table_size, 2, 2e6),
    number("bf_min_age_reserve", "A job that has waited less keeps no other waiting.", &Backfill::least_age_to_reserve,
           0, 30 * 86'400, "s"),
    number("bf_min_prio_reserve", "Nor does one of lower priority.", &Backfill::least_priority_to_reserve, 0, 1e15),
    text("PriorityType", "priority/multifactor, or priority/basic for the order of submission.",
         [](const Field& field, Config& config, Remarks& /*remarks*/) {
           config.priority.is_multifactor = plugin(field, "priority", {"basic", "multifactor"}) == 1;
         }),
    number("PriorityWeightAge", "Weight of a job's age.", &Priority::age_weight, 0, kHighestWeight),
    number("PriorityWeightAssoc", "Weight of its association's priority.", &Priority::association_weight, 0,
           kHighestWeight),
    number("PriorityWeightFairshare", "Weight of its fair share.", &Priority::fair_share_weight, 0, kHighestWeight),
    number("PriorityWeightJobSize", "Weight of its size.", &Priority::size_weight, 0, kHighestWeight),
    number("PriorityWeightPartition", "Weight of its partition's PriorityJobFactor.", &Priority::partition_weight, 0,
           kHighestWeight),
    number("PriorityWeightQOS", "Weight of its QOS's priority.", &Priority::qos_weight, 0, kHighestWeight),
    text("PriorityWeightTRES", "Weights of its resources: CPU=1000,Mem=2000,GRES/gpu=3000.",
         [](const Field& field, Config& config, Remarks& remarks) {
           config.priority.tres_weights = read_tres_weights(field, remarks);
         }),
    duration("PriorityMaxAge", "The age that counts in full, in minutes, D-HH or [D-]HH:MM:SS.", &Priority::max_age),
    duration("PriorityDecayHalfLife", "Of usage, written the same. 0: no decay.", &Priority::half_life),
    duration("PriorityCalcPeriod", "Between calculations of priorities, written the same.", &Priority::period),
    text("PriorityFavorSmall", "YES turns the size factor round.",
         [](const Field& field, Config& config, Remarks& /*remarks*/) { config.priority.favours_small = field.yes(); }),
    text("PriorityFlags",
         "ACCRUE_ALWAYS, SMALL_RELATIVE_TO_TIME, MAX_TRES, NO_NORMAL_*, and NO_FAIR_TREE for the classic fair share.",
         read_priority_flags),
    number("FairShareDampeningFactor", "Divides the exponent of the classic fair share.", &Priority::dampening, 1,
           65'535),
    text("PriorityUsageResetPeriod", "When usage is cleared: NONE, NOW, DAILY, WEEKLY, MONTHLY, QUARTERLY or YEARLY.",
         read_usage_reset),
    text("PreemptType", "preempt/none, preempt/partition_prio or preempt/qos.",
         [](const Field& field, Config& config, Remarks& /*remarks*/) {
           config.preemption.type =
               static_cast<Config::PreemptType>(plugin(field, "preempt", {"none", "partition_prio", "qos"}));
         }),
    text("PreemptMode", "OFF, REQUEUE, CANCEL or SUSPEND.", read_cluster_preempt_mode),
    duration("PreemptExemptTime", "A job runs this long before it can be preempted.", &Preemption::exempt_time),
    number("preempt_reorder_count", "Further tries to preempt fewer jobs.", &Preemption::reorders, 0, 1000),
    flag("preempt_strict_order", "Those tries keep the victims' order.", &Preemption::keeps_order),
    flag("preempt_youngest_first", "The last job to start is the first victim.", &Preemption::youngest_first),
    text("JobRequeue", "0: a preempted job is cancelled, whatever its mode.",
         [](const Field& field, Config& config, Remarks& /*remarks*/) { config.preemption.can_requeue = field.yes(); }),
};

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
    "requeue_setup_env_fail salloc_wait_nodes sbatch_wait_nodes spec_cores_first step_retry_* send_user_signal "
    "defer_batch sched_min_interval max_switch_wait extra_constraints reduce_completing_frag";

Record keys_of(const Site& site) {
  Record record;
  for (const auto& [key, setting] : site.scheduler_keys)
    record.fields[key] = {setting.name, setting.value, kSiteSettings};
  return record;
}

Field overriding(const std::string& parameter, std::string value) {
  return {parameter.substr(parameter.find('.') + 1), std::move(value), kTyped};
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

void read_rules_by_name(Site& site, SchedulerUse use, Remarks& remarks) {
  SchedulerConfig& config = site.scheduler;
  const auto add_mode = [&](const std::string& name, const std::string& text) {
    const auto mode = read_preempt_mode({"PreemptMode", text, name}, remarks);
    if (mode) config.preemption.modes[name] = *mode;
  };
  for (const QueueRule& queue : site.queues) {
    if (config.preemption.type == SchedulerConfig::PreemptType::kByPartition) add_mode(queue.name, queue.preempt_mode);
    if (queue.billing_weights.empty() || use < SchedulerUse::kPriorities) continue;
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
  if (selects) {
    std::tie(own.exclusive, own.reserves_memory, own.gives_sockets, own.prefers_least_loaded) =
        std::tie(use.exclusive, use.reserves_memory, use.gives_sockets, use.prefers_least_loaded);
  }
  if (has_defaults) {
    own.default_memory_per_core = use.default_memory_per_core;
    own.default_memory_per_node = use.default_memory_per_node;
  }
  remarks.append_to(notices);
}

SchedulerUse use_of(std::string_view key) {
  if (is_among(key, "Preempt* JobRequeue SelectType* AccountingStorageEnforce")) return SchedulerUse::kPreemption;
  return is_among(key, "Priority* FairShare*") ? SchedulerUse::kPriorities : SchedulerUse::kAll;
}

void configure_scheduler(Site& site, const Settings& settings, std::vector<std::string>& notices, SchedulerUse use) {
  Record keys = keys_of(site);
  if (const auto list = use == SchedulerUse::kAll ? settings.find(kSchedulerParameters) : std::nullopt)
    keys.fields["schedulerparameters"] = overriding(kSchedulerParameters.name(), *list);
  spread_options(keys, "schedulerparameters", "");
  spread_options(keys, "preemptparameters", "preempt_");

  Remarks remarks(kSiteSettings);
  SchedulerConfig& config = site.scheduler = {.selects_whole_nodes = site.node_use.exclusive.value_or(false)};
  for (const SchedulerSetting& setting : kSchedulerSettings) {
    const auto own = keys.fields.extract(boost::to_lower_copy(std::string(setting.name())));
    if (use_of(setting.name()) > use) continue;
    const auto given = settings.value(setting.parameter->name);
    if (given || own)
      setting.apply(given ? overriding(setting.parameter->name, to_text(*given)) : own.mapped(), config, remarks);
    if ((given || own) && !config.priority.is_multifactor && setting.name().starts_with("Priority") &&
        setting.name() != "PriorityType" && use == SchedulerUse::kAll)
      remarks.add_detail("these have no effect with PriorityType=priority/basic", std::string(setting.name()));
  }
  if (config.backfill.interval <= 0) config.backfill = {.is_on = false};
  if (config.main.interval == 0) config.main.interval = 1;
  if (config.main.interval < 0 && !config.backfill.is_on)
    throw InputError("{}: with sched_interval=-1 and no backfill, no job would start; turn one of them on",
                     kSiteSettings);
  if (config.backfill.most_per_association > 0 && std::exchange(config.backfill.most_per_user, 0) > 0)
    remarks.add_detail("these give way to bf_max_job_assoc, as in Slurm", "bf_max_job_user");
  config.priority.period = std::max(1.0, std::round(config.priority.period));
  for (const auto& [key, field] : keys.fields) {
    // The time slice is for gang scheduling alone.
    constexpr std::string_view kSettled = "SelectType* AccountingStorageEnforce SchedulerTimeSlice PriorityParameters";
    const bool is_off = !field.value.empty() && (field.is_unset() || field.value.ends_with("/none"));
    if (!is_among(key, kSettled) && !is_among(key, kOptionsWithoutEffect) && !is_off && use_of(key) <= use)
      remarks.add_unmodelled(field.name);
  }
  read_rules_by_name(site, use, remarks);
  const auto shares_cores = [](const QueueRule& queue) { return queue.sharing > 1; };
  if (boost::icontains(keys_of(site)["preemptmode"].value, "GANG") && std::ranges::any_of(site.queues, shares_cores))
    remarks.add_unmodelled("PreemptMode=GANG on shared cores");
  if (config.preemption.type == SchedulerConfig::PreemptType::kByQos) check_no_preemption_loop(site);
  note_missing_files(site, remarks);
  remarks.append_to(notices);
}

}  // namespace egret::slurm
