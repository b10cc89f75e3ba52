#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "models/site/rules.hpp"
#include "sim/platform/description.hpp"
#include "sim/slurm/configuration.hpp"
#include "sim/world/inputs.hpp"

namespace egret {
namespace {

const Parameter<std::string> kAssociations({.name = "site.associations",
                                            .help = "Accounts, users and their limits, from sacctmgr dump.",
                                            .is_file = true});
const Parameter<std::string> kQos({.name = "site.qos",
                                   .help = "QOS and their limits, from sacctmgr -P show qos.",
                                   .is_file = true});
const Parameter<std::string> kUsage({.name = "site.usage",
                                     .help = "The usage from which fair share starts, from sshare --all --parsable2.",
                                     .is_file = true});
const Parameter<std::string> kReservations(
    {.name = "site.reservations",
     .help = "Reservations, from scontrol show reservation. Dates are in the log's zone.",
     .is_file = true});
const Parameter<std::string> kTimeLimits(
    {.name = "site.time_limits",
     .help = "Replaces partitions' time limits, in minutes, D-HH, [D-]HH:MM:SS or UNLIMITED: long=2-00;short=30."});
const Parameter<std::string> kMaintenance(
    {.name = "site.maintenance",
     .help = "Adds maintenance windows FROM/UNTIL[@NODES], as dates in the log's zone or seconds on its clock: "
             "2024-03-04T1000/2024-03-04T1200@n[01-04]. Semicolons part several."});

void change_time_limit(const slurm::Field& change, Site& site) {
  if (site.queues.empty()) change.fail("the site has no partitions; give a platform that defines them");
  const std::vector<std::string> names = map_to_vector(site.queues, &QueueRule::name);
  const std::size_t queue = blaming(change, [&] { return index_of_name("partition", change.name, names); });
  site.queues[queue].limits.max_time = change.duration();
}

AdvanceReservation read_window(const std::string& text, const Platform& platform, const LogDates& dates) {
  const std::string times = text.substr(0, text.find('@'));
  const std::size_t slash = times.find('/');
  const auto edge = [&](const std::string& part) {
    return blaming(kMaintenance.name(), [&] { return dates.on_clock(part); });
  };
  const Seconds from = edge(times.substr(0, slash));
  const Seconds until = slash == std::string::npos ? from : edge(times.substr(slash + 1));
  if (until <= from) {
    throw InputError("{}: {} is not a start and a later end; write it like 2024-03-04T10:00/2024-03-04T12:00",
                     kMaintenance.name(), quote(times));
  }
  if (times == text) return {"maintenance", from, until, {{0, platform.cluster().node_count()}}};
  const slurm::NodesByName known = slurm::nodes_by_name(platform.cluster());
  std::vector<NodeId> nodes;
  for (const std::string& name : slurm::Field{"", text.substr(times.size() + 1), kMaintenance.name()}.hosts()) {
    const auto node = known.find(name);
    if (node == known.end()) {
      throw InputError("{}: the platform has no node {}; its first is {}", kMaintenance.name(), quote(name),
                       quote(platform.cluster().node_name(0)));
    }
    nodes.push_back(node->second);
  }
  if (nodes.empty()) throw InputError("{}: name nodes after the @, or leave it out", kMaintenance.name());
  return {"maintenance", from, until, slurm::node_ranges(std::move(nodes))};
}

/// Slurm finds a partition's QOS in any case of letters.
void link_partition_qos(Site& site, std::vector<std::string>& notices) {
  for (QueueRule& queue : site.queues) {
    if (queue.qos.empty() || site.find_qos(queue.qos) != nullptr) continue;
    const auto qos =
        std::ranges::find_if(site.qos, [&](const auto& one) { return boost::iequals(one.first, queue.qos); });
    if (qos != site.qos.end()) {
      queue.qos = qos->first;
    } else {
      notices.push_back(fmt::format("the partition {} has the QOS {}, whose limits are unknown; site.qos gives them",
                                    quote(queue.name), quote(queue.qos)));
    }
  }
}

}  // namespace

std::optional<Site> assemble_site(const Platform& platform, const Settings& settings, std::vector<std::string>& notices,
                                  const LogDates& dates) {
  std::optional<Site> site = platform.site().rules;
  const auto growing = [&]() -> Site& { return site ? *site : site.emplace(); };
  if (const auto file = settings.find(kAssociations)) slurm::read_associations(*file, growing(), notices);
  if (const auto file = settings.find(kQos)) slurm::read_qos(*file, growing(), notices);
  if (const auto file = settings.find(kUsage)) slurm::read_usage(*file, growing(), notices);
  slurm::override_site_keys(site, settings, notices);
  if (platform.site().is_slurm_conf || settings.given().contains("slurm.AccountingStorageEnforce"))
    slurm::apply_enforcement(*site, notices);
  if (const auto file = settings.find(kReservations)) {
    for (AdvanceReservation& reservation : slurm::read_reservations(
             *file, platform.cluster(), notices, {dates.zone, dates.zero.value_or(0), dates.first_and_last}))
      growing().reservations.push_back(std::move(reservation));
  }
  if (const auto file = settings.find(kAdministrationRules))
    amend_site(growing(), load_json(*file), {platform.cluster(), platform.site().removed_classes});
  for (const slurm::Field& change : named_changes(settings, kTimeLimits, "long=2-00"))
    change_time_limit(change, growing());
  for (const std::string& window : listed_changes(settings, kMaintenance))
    growing().reservations.push_back(read_window(window, platform, dates));
  if (site) link_partition_qos(*site, notices);
  return site;
}

bool site_preempts(const Platform& platform, const Settings& settings) {
  std::vector<std::string> unheard;
  // Only a rules file adds to the scheduler's keys, and the other files may be pipes.
  Site site = (settings.find(kAdministrationRules) ? assemble_site(platform, settings, unheard) : platform.site().rules)
                  .value_or(Site());
  slurm::configure_scheduler(site, settings, unheard, slurm::SchedulerUse::kPreemption);
  return site.scheduler.preemption.type != SchedulerConfig::PreemptType::kNone;
}

}  // namespace egret
