#include "sim/world/fault_plan.hpp"

#include <algorithm>
#include <unordered_map>

#include "models/core/error.hpp"
#include "sim/workload/transform/selection.hpp"

namespace egret {
namespace {

constexpr int kFailuresFormatVersion = 1;
constexpr double kLatestFault = 1e12;
constexpr double kLongestLateness = 1e6;
/// Above this, for the whole of a run, a hunt would hardly ever end.
constexpr double kMostLastingLoss = 0.5;

const Parameter<std::string> kFailuresFile({.name = "failures.file",
                                            .help = "JSON list of node failures, link failures and message faults.",
                                            .is_file = true});
const Parameter<double> kNodeMtbf({.name = "failures.node_mtbf",
                                   .help = "Mean time between failures of each node; on 100 nodes, 8640000 gives one "
                                           "failure a day. Unset: no random failures.",
                                   .unit = "s",
                                   .min = 1});
const Parameter<double> kNodeRepair({.name = "failures.node_repair",
                                     .help = "Mean time to repair a node after a random failure.",
                                     .unit = "s",
                                     .fallback = 3600,
                                     .min = 1e-3,
                                     .max = 1e9,
                                     .used_by = "with failures.node_mtbf"});
const Parameter<double> kLinkMtbf({.name = "failures.link_mtbf",
                                   .help = "Mean time between failures of each link. Unset: no random failures.",
                                   .unit = "s",
                                   .min = 1});
const Parameter<double> kLinkRepair({.name = "failures.link_repair",
                                     .help = "Mean time to repair a link after a random failure.",
                                     .unit = "s",
                                     .fallback = 3600,
                                     .min = 1e-3,
                                     .max = 1e9,
                                     .used_by = "with failures.link_mtbf"});
const Parameter<double> kSchedulerMtbf(
    {.name = "failures.scheduler_mtbf",
     .help = "Mean time between failures of the central scheduler. Unset: no random failures.",
     .unit = "s",
     .min = 1});
const Parameter<double> kSchedulerRepair({.name = "failures.scheduler_repair",
                                          .help = "Mean time until it is back after a random failure.",
                                          .unit = "s",
                                          .fallback = 300,
                                          .min = 1e-3,
                                          .max = 1e9,
                                          .used_by = "with failures.scheduler_mtbf"});
const Parameter<double> kMessageLoss({.name = "failures.message_loss",
                                      .help = "Chance that a protocol message is lost.",
                                      .fallback = 0,
                                      .max = kMostLastingLoss});
const Parameter<double> kMessageLateness(
    {.name = "failures.message_lateness", .help = "Chance that a protocol message is late.", .fallback = 0, .max = 1});
const Parameter<double> kMessageDelay(
    {.name = "failures.message_delay",
     .help = "A late message is late by a uniform time up to this.",
     .unit = "s",
     .fallback = 5,
     .max = kLongestLateness,
     .used_by = "where messages are late, by failures.message_lateness or failures.file"});
const Parameter<double> kMessageDuplication({.name = "failures.message_duplication",
                                             .help = "Chance that a protocol message arrives twice.",
                                             .fallback = 0,
                                             .max = 0.5});

/// Finds a node or a link by its name.
class TargetNames {
 public:
  TargetNames(std::string kind, std::vector<std::string> names) : kind_(std::move(kind)), names_(std::move(names)) {
    for (int target = 0; target < std::ssize(names_); ++target) targets_.emplace(names_[target], target);
  }

  int find(const JsonField& name) const {
    const auto found = targets_.find(name.text());
    if (found == targets_.end()) name.fail(unknown_name(kind_, name.text(), names_));
    return found->second;
  }

 private:
  std::string kind_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, int> targets_;
};

MessageFaults read_message_faults(const JsonField& field, const Outage& when, const Settings& settings) {
  field.allow_keys({"loss", "lateness", "duplication", "delay"});
  const auto number = [&](std::string_view key, double fallback, double max) {
    const auto value = field.find(key);
    return value ? value->number(0, max) : fallback;
  };
  const bool takes_usual_delay = !field.find("delay") && number("lateness", 0, 1) > 0;
  return {.loss = number("loss", 0, when.until == kNever ? kMostLastingLoss : 1),
          .lateness = number("lateness", 0, 1),
          .duplication = number("duplication", 0, 0.5),
          .delay = number("delay", takes_usual_delay ? settings.get(kMessageDelay) : 0, kLongestLateness),
          .from = when.from,
          .until = when.until};
}

Outage read_outage_times(const JsonField& entry, const Workload& workload) {
  const auto time = [&](const JsonField& field) {
    if (!field.is_text()) return field.number(0, kLatestFault);
    const std::string& text = field.text();
    return std::min(blaming(field, [&] { return LogDates::of(workload).on_clock(text); }), kLatestFault);
  };
  Outage outage{.from = time(entry.at("from"))};
  if (const auto until = entry.find("until"); until && !until->is_null()) {
    outage.until = time(*until);
    if (outage.until <= outage.from) until->fail("must be later than \"from\": it is a time, not a duration");
  }
  return {.from = workload.from_log_clock(outage.from), .until = workload.from_log_clock(outage.until)};
}

std::vector<std::string> all_node_names(const Platform& platform) {
  std::vector<std::string> names(platform.cluster().node_count());
  for (NodeId node = 0; node < std::ssize(names); ++node) names[node] = platform.cluster().node_name(node);
  return names;
}

void read_failures_file(const std::string& file, const Platform& platform, const Settings& settings,
                        const Workload& workload, FaultPlan& plan) {
  const JsonDocument document = JsonDocument::load(file);
  const JsonField root = document.root();
  root.format_version(kFailuresFormatVersion);
  root.allow_keys({"format_version", "description", "failures"});
  const TargetNames nodes("node", all_node_names(platform));
  std::optional<TargetNames> links;
  for (const JsonField& entry : root.at("failures").items()) {
    entry.allow_keys({"node", "link", "messages", "scheduler", "from", "until"});
    const auto node = entry.find("node");
    const auto link = entry.find("link");
    const auto messages = entry.find("messages");
    const bool is_scheduler = entry.find("scheduler") && entry.at("scheduler").boolean();
    if (node.has_value() + link.has_value() + messages.has_value() + is_scheduler != 1) {
      entry.fail(R"(give exactly one of "node", "link", "messages" and "scheduler": true)");
    }
    Outage outage = read_outage_times(entry, workload);
    plan.last_listed_change = std::max(plan.last_listed_change, outage.until == kNever ? outage.from : outage.until);
    if (node) {
      const int last = platform.cluster().node_count() - 1;
      outage.target = node->is_text() ? nodes.find(*node) : static_cast<int>(node->integer(0, last));
      plan.nodes.listed.push_back(outage);
    } else if (link) {
      if (!links) links.emplace("link", plan.link_names = platform.link_names());
      outage.target = links->find(*link);
      plan.links.listed.push_back(outage);
    } else if (is_scheduler) {
      plan.scheduler.listed.push_back(outage);
    } else {
      plan.messages.push_back(read_message_faults(*messages, outage, settings));
    }
  }
}

}  // namespace

FaultPlan read_fault_plan(const Settings& settings, const Platform& platform, const Workload& workload) {
  FaultPlan plan;
  const auto random_outages = [&](const Parameter<double>& mtbf, const Parameter<double>& repair) {
    return OutagePlan{{}, settings.find(mtbf), settings.find(mtbf) ? settings.get(repair) : 0};
  };
  plan.nodes = random_outages(kNodeMtbf, kNodeRepair);
  plan.links = random_outages(kLinkMtbf, kLinkRepair);
  plan.scheduler = random_outages(kSchedulerMtbf, kSchedulerRepair);
  const double lateness = settings.get(kMessageLateness);
  const MessageFaults always{settings.get(kMessageLoss), lateness, settings.get(kMessageDuplication),
                             lateness > 0 ? settings.get(kMessageDelay) : 0};
  if (plan.links.mtbf) plan.link_names = platform.link_names();
  if (const auto file = settings.find(kFailuresFile)) read_failures_file(*file, platform, settings, workload, plan);
  if (always.loss + always.lateness + always.duplication > 0) plan.messages.push_back(always);
  return plan;
}

}  // namespace egret
