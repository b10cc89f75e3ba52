#include "sim/engine/administration/administration.hpp"

#include "models/replay/site_gate.hpp"
#include "models/site/rules.hpp"
#include "sim/engine/administration/event_log.hpp"

namespace egret {
namespace {

const Parameter<std::string> kAdministrationRules(
    {.name = "administration.rules",
     .help = "JSON file of the site: limits by queue, user, account and QOS, and reservations.",
     .is_file = true});
const Parameter<bool> kAdministrationEvents(
    {.name = "administration.events",
     .help = "Write each user's notifications to events.csv. Unset: only when there are rules."});

}  // namespace

void attach_administration(Scheduler& scheduler) {
  const Settings& settings = scheduler.spec().settings;
  const auto file = settings.find(kAdministrationRules);
  EventLog* log = nullptr;
  if (settings.find(kAdministrationEvents).value_or(file.has_value())) {
    auto owned = std::make_unique<EventLog>(scheduler);
    log = owned.get();
    scheduler.add(std::move(owned));
  }
  if (!file) return;
  const Platform& platform = scheduler.platform();
  Site site = read_rules(*file, platform.cluster(), [&](NodeId node) { return platform.node_name(node); });
  const auto on_hold = [log](const JobRequest& job, std::string_view reason) {
    if (log != nullptr) log->add(job, "held", reason);
  };
  scheduler.add(std::make_unique<SiteGate>(scheduler, std::move(site), on_hold));
}

}  // namespace egret
