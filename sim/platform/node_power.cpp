#include "models/core/error.hpp"
#include "sim/platform/description.hpp"
#include "sim/text/quantity.hpp"

namespace egret {
namespace {

constexpr double kMostNodeWatts = 1e9;
constexpr Seconds kLongestWake = 1e6;

Parameter<double> for_every_class(const char* key, const char* unit = "W", double most = kMostNodeWatts) {
  return Parameter<double>(
      {.name = fmt::format("platform.{}", key),
       .help = fmt::format("Replaces {} of every class of a JSON, Slurm or default platform.", key),
       .unit = unit,
       .max = most});
}

const Parameter<double> kIdleWatts = for_every_class("idle_watts");
const Parameter<double> kBusyWatts = for_every_class("busy_watts");
const Parameter<double> kSleepWatts = for_every_class("sleep_watts");
const Parameter<double> kAcceleratorWatts = for_every_class("accelerator_watts");
const Parameter<double> kWakeTime = for_every_class("wake_time", "s", kLongestWake);

}  // namespace

bool is_next_slower(const PowerState& state, const NodeClass& nodes) {
  const PowerState last = nodes.slower_states.empty() ? PowerState{nodes.speed, nodes.idle_watts, nodes.busy_watts}
                                                      : nodes.slower_states.back();
  return state.speed > 0 && state.speed < last.speed &&
         state.idle_watts <= std::min(last.idle_watts, state.busy_watts) && state.busy_watts <= last.busy_watts;
}

void read_node_power(const JsonField& field, NodeClass& nodes) {
  if (const auto watts = field.find("idle_watts")) nodes.idle_watts = watts->number(0, kMostNodeWatts);
  nodes.busy_watts = nodes.idle_watts;
  if (const auto watts = field.find("busy_watts")) nodes.busy_watts = watts->number(nodes.idle_watts, kMostNodeWatts);
  if (const auto watts = field.find("sleep_watts")) nodes.sleep_watts = watts->number(0, nodes.idle_watts);
  if (const auto time = field.find("wake_time")) nodes.wake_time = quantity_in(*time, Quantity::kTime, 0, kLongestWake);
  if (const auto watts = field.find("accelerator_watts")) {
    if (nodes.accelerators == 0) watts->fail("the class has no accelerators; give their number too");
    nodes.accelerator_watts = watts->number(0, kMostNodeWatts);
  }
  const auto states = field.find("slower_states");
  for (const JsonField& item : states ? states->items() : std::vector<JsonField>()) {
    item.allow_keys({"speed", "idle_watts", "busy_watts"});
    const double idle = nodes.slower_states.empty() ? nodes.idle_watts : nodes.slower_states.back().idle_watts;
    const PowerState state{quantity_in(item.at("speed"), Quantity::kSpeed, 1e-6),
                           item.find("idle_watts") ? item.at("idle_watts").number(0, kMostNodeWatts) : idle,
                           item.at("busy_watts").number(0, kMostNodeWatts)};
    if (!is_next_slower(state, nodes))
      item.fail("it must be slower than the state before it, draw no more, and draw no less when busy than when idle");
    nodes.slower_states.push_back(state);
  }
}

void override_node_power(std::vector<NodeClass>& classes, const Settings& settings) {
  const auto idle = settings.find(kIdleWatts);
  const auto busy = settings.find(kBusyWatts);
  const auto asleep = settings.find(kSleepWatts);
  const auto accelerator = settings.find(kAcceleratorWatts);
  const auto wake = settings.find(kWakeTime);
  for (NodeClass& nodes : classes) {
    if ((idle || busy) && !nodes.slower_states.empty())
      throw InputError("the class {} has slower_states, so its watts cannot be replaced; edit them", quote(nodes.name));
    nodes.idle_watts = idle.value_or(nodes.idle_watts);
    nodes.busy_watts = busy.value_or(nodes.busy_watts > 0 ? nodes.busy_watts : nodes.idle_watts);
    if (asleep) nodes.sleep_watts = asleep;
    nodes.accelerator_watts = accelerator.value_or(nodes.accelerator_watts);
    nodes.wake_time = wake.value_or(nodes.wake_time);
    if (nodes.sleep_saving() >= 0 && nodes.idle_watts <= nodes.busy_watts) continue;
    throw InputError(
        "the class {} would draw {} W asleep, {} W idle and {} W busy; set platform.*_watts so that they rise",
        quote(nodes.name), nodes.sleep_watts.value_or(nodes.idle_watts), nodes.idle_watts, nodes.busy_watts);
  }
}

}  // namespace egret
