#include "sim/world/parts.hpp"

#include "models/policies/strategy.hpp"
#include "models/power/control.hpp"
#include "models/site/site.hpp"
#include "sim/world/grid.hpp"

namespace egret {
namespace {

const Parameter<double> kSleepAfter(
    {.name = "power.sleep_after",
     .help = "A node sleeps when it has been idle this long. Unset: never, or as a slurm.conf's SuspendTime says.",
     .unit = "s",
     .max = 1e12});
const Parameter<std::string> kOverCap({.name = "power.over_cap",
                                       .help = "Whether jobs that would pass the cap are held, or all jobs are slowed.",
                                       .fallback = "hold",
                                       .choices = {"hold", "slow"},
                                       .used_by = "with power.cap or power.cap_file"});

void note_what_sleep_lacks(const Cluster& cluster, const power::Rules& rules, std::vector<std::string>& notices) {
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    const NodeClass& nodes = cluster.classes()[id];
    if (rules.sleep_after[id] == kNever || nodes.idle_watts == 0 || nodes.sleep_watts) continue;
    return notices.push_back(
        fmt::format("class {} has no sleep_watts, so sleeping saves it nothing", quote(nodes.name)));
  }
}

}  // namespace

void add_power(World& world) {
  const Settings& settings = world.settings;
  const Cluster& cluster = world.cluster;
  power::Meter* const meter = world.meter;
  if (meter != nullptr) meter->set_grid(read_grid(world));

  power::Rules rules{.cap = read_cap(world),
                     .is_switched = world.traits.switches_nodes,
                     .are_nodes_whole = world.site != nullptr && world.site->node_use.exclusive == true,
                     .are_idle_nodes_needed = world.runs_protocol()};
  const auto sleep_after = settings.find(kSleepAfter);
  for (const NodeClass& nodes : cluster.classes()) rules.sleep_after.push_back(sleep_after.value_or(nodes.sleep_after));
  if (!rules.cap && !rules.has_sleep() && !rules.is_switched) return;
  if (rules.cap && meter == nullptr)
    throw InputError("power.cap needs nodes with watts; give them busy_watts, or set platform.busy_watts");
  rules.slows_jobs = rules.cap && settings.get(kOverCap) == "slow";
  note_what_sleep_lacks(cluster, rules, world.workload().notices);
  auto control = std::make_unique<power::Control>(world, meter, rules);
  world.control = control.get();
  world.set_launcher(std::move(control));
}

std::unique_ptr<Policy> follow_strategy(World& world, std::unique_ptr<Policy> policy) {
  const Settings& settings = world.settings;
  if (settings.peek(kStrategy.name()) != ParameterValue(std::string("carbon"))) return policy;
  settings.get(kStrategy);
  const power::Meter* const meter = world.meter;
  return shift_for_carbon(std::move(policy),
                          read_carbon_outlook(world, meter != nullptr ? meter->grid().carbon : std::nullopt), settings);
}

}  // namespace egret
