#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <simgrid/s4u/Host.hpp>
#include <tuple>

#include "models/core/error.hpp"
#include "sim/platform/description.hpp"
#include "sim/simgrid/hosts.hpp"
#include "sim/text/quantity.hpp"

namespace egret {
namespace {

using simgrid::s4u::Host;

std::string text_property(const Host& host, const char* key) {
  const char* value = host.get_property(key);
  return value == nullptr ? "" : value;
}

double number_in_property(const Host& host, const char* key, std::string_view text, Quantity quantity) {
  const auto value = parse_quantity(text, quantity);
  if (value && *value >= 0 && *value <= kLargestQuantity) return *value;
  throw InputError("host {}: cannot read {} in the property {}; give a number, at least 0", quote(host.get_name()),
                   quote(text), key);
}

std::optional<double> number_property(const Host& host, const char* key, Quantity quantity = Quantity::kSpeed) {
  const std::string text = text_property(host, key);
  return text.empty() ? std::nullopt : std::optional(number_in_property(host, key, text, quantity));
}

std::vector<std::string> parts_of(const std::string& text, const char* separator) {
  std::vector<std::string> parts;
  boost::split(parts, text, boost::is_any_of(separator));
  return parts;
}

/// Batsim's "asleep:falling asleep:waking", as numbers of states. Of several, the first.
std::vector<std::size_t> sleep_states(const Host& host) {
  std::vector<std::size_t> states;
  const std::string text = text_property(host, "sleep_pstates");
  for (const std::string& part : text.empty() ? std::vector<std::string>() : parts_of(text, ":,")) {
    const double state = number_in_property(host, "sleep_pstates", part, Quantity::kSpeed);
    if (state < static_cast<double>(host.get_pstate_count())) states.push_back(static_cast<std::size_t>(state));
  }
  if (text.empty() || (!states.empty() && states.size() % 3 == 0)) return states;
  throw InputError("host {}: sleep_pstates must name three of its states, such as 2:3:4", quote(host.get_name()));
}

/// The energy plugin's "idle:epsilon:all cores" for each power state, separated by commas.
void read_wattage(const Host& host, NodeClass& nodes) {
  const char* key = host.get_property("wattage_per_state") != nullptr ? "wattage_per_state" : "watt_per_state";
  if (text_property(host, key).empty()) return;
  const std::vector<std::string> texts = parts_of(text_property(host, key), ",");
  const auto figures_of = [&](std::size_t state) {
    std::vector<double> figures;
    for (const std::string& part : parts_of(texts[std::min(state, texts.size() - 1)], ":"))
      figures.push_back(number_in_property(host, key, part, Quantity::kSpeed));
    // Single figures for more states than the host has are one state's, with commas for its colons.
    if (figures.size() == 1 ? texts.size() <= host.get_pstate_count() : figures.size() <= 3) return figures;
    throw InputError("host {}: {} needs IDLE:ALL_CORES or IDLE:EPSILON:ALL_CORES for each state, such as 100:120:200",
                     quote(host.get_name()), key);
  };
  const std::vector<double> own = figures_of(host.get_pstate());
  nodes.idle_watts = own.front();
  nodes.busy_watts = own.back();
  if (own.size() == 3) nodes.least_working_watts = own[1];

  const std::vector<std::size_t> asleep = sleep_states(host);
  std::vector<PowerState> others;
  for (std::size_t state = 0; state < std::min<std::size_t>(host.get_pstate_count(), texts.size()); ++state) {
    if (std::ranges::count(asleep, state) == 0)
      others.push_back({host.get_pstate_speed(state), figures_of(state).front(), figures_of(state).back()});
  }
  std::ranges::stable_sort(others, std::greater(), &PowerState::speed);
  for (const PowerState& state : others) {
    if (is_next_slower(state, nodes)) nodes.slower_states.push_back(state);
  }
  // In Batsim a node wakes by computing one flop in the state for that.
  const auto off = asleep.empty() ? number_property(host, "wattage_off") : figures_of(asleep[0]).front();
  if (off) nodes.sleep_watts = std::min(*off, nodes.idle_watts);
  if (!asleep.empty() && host.get_pstate_speed(asleep[2]) > 0) nodes.wake_time = 1 / host.get_pstate_speed(asleep[2]);
}

NodeClass class_of_host(const Host& host) {
  NodeClass nodes{
      .name = text_property(host, "class"), .count = 0, .cores = host.get_core_count(), .speed = host.get_speed()};
  if (!(nodes.speed >= 1e-6 && nodes.speed <= kLargestQuantity) || nodes.cores < 1 || nodes.cores > kMaxNodeCores) {
    throw InputError("host {} has speed {} and {} cores; give it a speed above 0 and 1 to {} cores",
                     quote(host.get_name()), nodes.speed, nodes.cores, kMaxNodeCores);
  }
  if (const auto memory = number_property(host, "memory", Quantity::kBytes)) nodes.memory = static_cast<Bytes>(*memory);
  nodes.accelerators = static_cast<int>(std::min(number_property(host, "accelerators").value_or(0), 1e6));
  nodes.accelerator_speed = number_property(host, "accelerator_speed").value_or(0);
  nodes.accelerator_type = text_property(host, "accelerator_type");
  nodes.features = parts_of(text_property(host, "features"), ", ");
  std::erase(nodes.features, "");
  nodes.weight = static_cast<int>(std::min(number_property(host, "weight").value_or(nodes.weight), 1e9));
  nodes.price = number_property(host, "price").value_or(0);
  read_wattage(host, nodes);
  nodes.accelerator_watts = number_property(host, "accelerator_watts").value_or(0);
  nodes.wake_time = number_property(host, "wake_time", Quantity::kTime).value_or(nodes.wake_time);
  return nodes;
}

auto class_traits(const NodeClass& nodes) {
  return std::tie(nodes.name, nodes.cores, nodes.speed, nodes.memory, nodes.accelerators, nodes.accelerator_speed,
                  nodes.accelerator_type, nodes.features, nodes.weight, nodes.idle_watts, nodes.busy_watts, nodes.price,
                  nodes.least_working_watts, nodes.accelerator_watts, nodes.sleep_watts, nodes.wake_time,
                  nodes.slower_states);
}

Host* find_master(const std::vector<Host*>& hosts, const std::optional<std::string>& name) {
  if (name) {
    const auto named = std::ranges::find(hosts, *name, &Host::get_name);
    if (named == hosts.end()) throw InputError("platform.master: there is no host {}", quote(*name));
    return *named;
  }
  for (Host* host : hosts) {
    if (text_property(*host, "role") == "master") return host;
  }
  for (Host* host : hosts) {  // Batsim's convention where no role is given.
    if (host->get_name() == "master_host" && text_property(*host, "role").empty()) return host;
  }
  return nullptr;
}

/// With `are_runs`, several classes may be of one kind.
void name_classes(std::vector<NodeClass>& classes, bool are_runs) {
  for (auto nodes = classes.begin(); nodes != classes.end(); ++nodes) {
    const auto is_taken = [&] { return std::ranges::count(classes.begin(), nodes, nodes->name, &NodeClass::name) > 0; };
    if (nodes->name.empty()) nodes->name = fmt::format("class{}", nodes - classes.begin());
    if (are_runs && is_taken()) nodes->name += fmt::format("#{}", nodes - classes.begin());
    if (is_taken()) {
      throw InputError("the hosts of the class {} differ; make them equal, or give them different classes",
                       quote(nodes->name));
    }
  }
}

}  // namespace

XmlHosts classify_hosts(std::vector<Host*> hosts, PlatformUse use, const std::optional<std::string>& master) {
  if (use.is_for_batsim) {
    std::ranges::sort(
        hosts, [](const Host* one, const Host* other) { return strverscmp(one->get_cname(), other->get_cname()) < 0; });
  }
  XmlHosts sorted;
  sorted.master = find_master(hosts, master);
  std::vector<std::vector<Host*>> members;
  std::int64_t cores = 0;
  for (Host* host : hosts) {
    const std::string role = text_property(*host, "role");
    if (role == "storage") sorted.storages.push_back(host);
    if (host == sorted.master || role == "master" || role == "storage") continue;
    const NodeClass own = class_of_host(*host);
    const auto first = use.fills_in_order && !members.empty() ? sorted.classes.end() - 1 : sorted.classes.begin();
    const std::size_t id =
        std::ranges::find(first, sorted.classes.end(), class_traits(own), class_traits) - sorted.classes.begin();
    if (id == Cluster::kMaxClasses) {
      throw InputError("more than the limit of {} kinds of host; round their speeds", Cluster::kMaxClasses);
    }
    if (id == members.size()) {
      sorted.classes.push_back(own);
      members.emplace_back();
    }
    ++sorted.classes[id].count;
    if (static_cast<double>(own.memory.value_or(0)) * sorted.classes[id].count > kMaxClassBytes) {
      throw InputError("hosts like {} have more than 1e18 bytes; leave memory out for no limit",
                       quote(host->get_name()));
    }
    members[id].push_back(host);
    sorted.classes[id].node_names.push_back(host->get_name());
    cores += own.cores;
  }
  if (members.empty()) throw InputError("there is no compute node; add a host that is not the master");
  if (cores > kMaxClusterCores) throw InputError("more than the limit of {} cores; use fewer", kMaxClusterCores);
  name_classes(sorted.classes, use.fills_in_order);
  for (const std::vector<Host*>& nodes : members) sorted.nodes.insert(sorted.nodes.end(), nodes.begin(), nodes.end());
  return sorted;
}

}  // namespace egret
