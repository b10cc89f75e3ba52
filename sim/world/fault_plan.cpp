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

/// `failures.KIND_mtbf` and `failures.KIND_repair`.
struct RandomOutages {
  RandomOutages(const std::string& kind, const std::string& whose, const std::string& until, Seconds usual_repair)
      : mtbf({.name = "failures." + kind + "_mtbf",
              .help = "Mean time between failures of " + whose + ". Unset: no random failures.",
              .unit = "s",
              .min = 1}),
        repair({.name = "failures." + kind + "_repair",
                .help = "Mean time " + until + " after a random failure.",
                .unit = "s",
                .fallback = usual_repair,
                .min = 1e-3,
                .max = 1e9,
                .used_by = "with " + mtbf.name()}) {}

  OutagePlan read(const Settings& settings) const {
    return {{}, settings.find(mtbf), settings.find(mtbf) ? settings.get(repair) : 0};
  }

  Parameter<double> mtbf;
  Parameter<double> repair;
};

const RandomOutages kOfNodes("node", "each node; on 100 nodes, 8640000 gives one failure a day", "to repair a node",
                             3600);
const RandomOutages kOfLinks("link", "each link", "to repair a link", 3600);
const RandomOutages kOfScheduler("scheduler", "the central scheduler", "until it is back", 300);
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
  const bool takes_usual_delay = !field.find("delay") && field.number_or("lateness", 0, 0, 1) > 0;
  return {.loss = field.number_or("loss", 0, 0, when.until == kNever ? kMostLastingLoss : 1),
          .lateness = field.number_or("lateness", 0, 0, 1),
          .duplication = field.number_or("duplication", 0, 0, 0.5),
          .delay = field.number_or("delay", takes_usual_delay ? settings.get(kMessageDelay) : 0, 0, kLongestLateness),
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

void read_failures_file(const std::string& file, const Platform& platform, const Settings& settings,
                        const Workload& workload, FaultPlan& plan) {
  const JsonField root = load_json(file, kFailuresFormatVersion, {"description", "failures"});
  const TargetNames nodes("node", platform.cluster().node_names());
  std::optional<TargetNames> links;
  for (const JsonField& entry : root.at("failures").items()) {
    entry.allow_keys({"node", "link", "messages", "scheduler", "from", "until"});
    const auto node = entry.find("node");
    const auto link = entry.find("link");
    const auto messages = entry.find("messages");
    const bool is_scheduler = entry.flag("scheduler");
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
  plan.nodes = kOfNodes.read(settings);
  plan.links = kOfLinks.read(settings);
  plan.scheduler = kOfScheduler.read(settings);
  const double lateness = settings.get(kMessageLateness);
  const MessageFaults always{settings.get(kMessageLoss), lateness, settings.get(kMessageDuplication),
                             lateness > 0 ? settings.get(kMessageDelay) : 0};
  if (plan.links.mtbf) plan.link_names = platform.link_names();
  if (const auto file = settings.find(kFailuresFile)) read_failures_file(*file, platform, settings, workload, plan);
  if (always.loss + always.lateness + always.duplication > 0) plan.messages.push_back(always);
  return plan;
}

}  // namespace egret
