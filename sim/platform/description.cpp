#include "sim/platform/description.hpp"

#include <algorithm>
#include <unordered_set>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "models/site/rules.hpp"
#include "sim/slurm/configuration.hpp"
#include "sim/text/quantity.hpp"
#include "sim/text/slurm_values.hpp"

namespace egret {
namespace {

constexpr double kMostNodeWatts = 1e9;
constexpr Seconds kLongestWake = 1e6;
constexpr Seconds kLongestLatency = 1e6;
constexpr const char* kWhereDataTravels =
    "where data crosses the network: by messages, programs, Batsim's parallel tasks and logged jobs that communicate";

const Parameter<std::int64_t> kPlatformNodes(
    {.name = "platform.nodes",
     .help = "Resize a JSON or default platform to this many nodes. Classes keep their shares; a torus is made as near "
             "to square as the number allows.",
     .min = 1,
     .max = kMaxNodes});
const Parameter<double> kPlatformBandwidth({.name = "platform.bandwidth",
                                            .help = "Replaces network.bandwidth of a JSON, Slurm or default platform.",
                                            .unit = "bytes/s",
                                            .min = 1,
                                            .max = kLargestQuantity,
                                            .used_by = kWhereDataTravels});
const Parameter<double> kPlatformLatency({.name = "platform.latency",
                                          .help = "Replaces network.latency of a JSON, Slurm or default platform.",
                                          .unit = "s",
                                          .max = kLongestLatency,
                                          .used_by = kWhereDataTravels});
const Parameter<std::string> kSitePartitions(
    {.name = "site.partitions",
     .help = "The output of scontrol show partitions, in place of the platform's own partitions.",
     .is_file = true,
     .used_by = "where the platform is a slurm.conf or the output of scontrol show nodes"});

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

/// The platform is described before it is known whether the run uses its network.
double peek_number(const Settings& settings, const Parameter<double>& parameter, double otherwise) {
  return std::get<double>(settings.peek(parameter.name()).value_or(otherwise));
}

void read_accelerators(const JsonField& field, NodeClass& nodes) {
  if (const auto count = field.find("accelerators")) nodes.accelerators = static_cast<int>(count->integer(0, 1024));
  if (const auto speed = field.find("accelerator_speed"))
    nodes.accelerator_speed = quantity_in(*speed, Quantity::kSpeed, 1e-6);
  if (const auto type = field.find("accelerator_type")) {
    if (nodes.accelerators == 0) type->fail("the class has no accelerators; give their number too");
    nodes.accelerator_type = type->text();
  }
}

std::vector<std::string> read_words(const JsonField& list) {
  return map_to_vector(list.items(), [](const JsonField& word) {
    if (word.text().empty()) word.fail("this is empty; name it, or leave it out");
    return word.text();
  });
}

void read_names_and_features(const JsonField& field, NodeClass& nodes) {
  if (const auto features = field.find("features")) nodes.features = read_words(*features);
  nodes.weight = field.integer_or("weight", nodes.weight, 0);
  const auto names = field.find("node_names");
  if (!names) return;
  nodes.node_names = read_words(*names);
  if (std::ssize(nodes.node_names) != nodes.count) {
    names->fail(fmt::format("{} names for {} nodes; give one for each", nodes.node_names.size(), nodes.count));
  }
}

/// The keys of a JSON class that are about power. Its speed must have been read.
void read_node_power(const JsonField& field, NodeClass& nodes) {
  if (const auto watts = field.find("idle_watts")) nodes.idle_watts = watts->number(0, kMostNodeWatts);
  nodes.busy_watts = field.number_or("busy_watts", nodes.idle_watts, nodes.idle_watts, kMostNodeWatts);
  if (const auto watts = field.find("sleep_watts")) nodes.sleep_watts = watts->number(0, nodes.idle_watts);
  if (const auto time = field.find("wake_time")) nodes.wake_time = quantity_in(*time, Quantity::kTime, 0, kLongestWake);
  if (const auto watts = field.find("accelerator_watts")) {
    if (nodes.accelerators == 0) watts->fail("the class has no accelerators; give their number too");
    nodes.accelerator_watts = watts->number(0, kMostNodeWatts);
  }
  for (const JsonField& item : field.items("slower_states")) {
    item.allow_keys({"speed", "idle_watts", "busy_watts"});
    const double idle = nodes.slower_states.empty() ? nodes.idle_watts : nodes.slower_states.back().idle_watts;
    const PowerState state{quantity_in(item.at("speed"), Quantity::kSpeed, 1e-6),
                           item.number_or("idle_watts", idle, 0, kMostNodeWatts),
                           item.at("busy_watts").number(0, kMostNodeWatts)};
    if (!is_next_slower(state, nodes))
      item.fail("it must be slower than the state before it, draw no more, and draw no less when busy than when idle");
    nodes.slower_states.push_back(state);
  }
}

NodeClass read_node_class(const JsonField& field, std::string default_name, double default_bandwidth) {
  field.allow_keys(
      {"name",         "count",      "cores",  "speed",      "memory",          "accelerators", "accelerator_speed",
       "idle_watts",   "busy_watts", "price",  "bandwidth",  "background_load", "speed_file",   "accelerator_type",
       "resources",    "features",   "weight", "node_names", "sleep_watts",     "wake_time",    "accelerator_watts",
       "slower_states"});
  NodeClass nodes{.name = std::move(default_name), .bandwidth = default_bandwidth};
  if (const auto name = field.find("name")) nodes.name = name->text();
  if (nodes.name.empty() || nodes.name == "switch") field.at("name").fail("this name cannot be used; choose another");
  nodes.count = static_cast<int>(field.at("count").integer(1, kMaxNodes));
  if (const auto cores = field.find("cores")) nodes.cores = static_cast<int>(cores->integer(1, kMaxNodeCores));
  if (const auto speed = field.find("speed")) nodes.speed = quantity_in(*speed, Quantity::kSpeed, 1e-6);
  if (const auto memory = field.find("memory")) {
    nodes.memory = static_cast<Bytes>(quantity_in(*memory, Quantity::kBytes, 1024));
  }
  read_accelerators(field, nodes);
  for (const auto& [name, count] : field.members("resources")) {
    if (name.empty() || name == "gpu") count.fail("name the resource; GPUs of one type are accelerators");
    if (nodes.resources.size() == NodeResource::kMostInNode)
      count.fail(fmt::format("more than the limit of {} resources in a node", NodeResource::kMostInNode));
    nodes.resources.push_back({sacct::resource_name("gres/" + name), count.integer(1, std::int64_t{1} << 50)});
  }
  read_names_and_features(field, nodes);
  read_node_power(field, nodes);
  if (const auto price = field.find("price")) nodes.price = price->number(0, 1e12);
  if (const auto link = field.find("bandwidth")) nodes.bandwidth = quantity_in(*link, Quantity::kBandwidth, 1);
  return nodes;
}

std::optional<BackgroundLoad> read_background_load(const JsonField& node_class, const std::filesystem::path& folder) {
  const auto load = node_class.find("background_load");
  if (const auto file = node_class.find("speed_file")) {
    if (load) node_class.fail("keep only one of background_load and speed_file");
    return read_speed_profile(folder / file->text());
  }
  if (!load) return std::nullopt;
  if (!load->is_object())
    return std::make_optional<BackgroundLoad>(std::vector<BackgroundLoad::Step>{{0, load->number(0, 1)}});
  load->allow_keys({"steps", "period"});
  BackgroundLoad profile;
  for (const JsonField& step : load->at("steps").items()) {
    const std::vector<JsonField> pair = step.items();
    if (pair.size() != 2) step.fail("expected [time, load]");
    profile.steps.push_back(
        {pair[0].number(profile.steps.empty() ? 0 : profile.steps.back().time), pair[1].number(0, 1)});
  }
  if (profile.steps.empty()) load->at("steps").fail("the list is empty; add [time, load]");
  if (const auto period = load->find("period"))
    profile.period = period->number(std::max(profile.steps.back().time, 1e-3));
  return profile;
}

/// Gives every class what the `platform.*` parameters say of power.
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

/// Rounds the boundaries between classes, so that the counts add up exactly.
void resize_classes(std::vector<NodeClass>& classes, std::int64_t new_total) {
  const std::int64_t old_total = total_nodes(classes);
  std::int64_t old_end = 0;
  std::int64_t new_end = 0;
  for (NodeClass& nodes : classes) {
    if (!nodes.node_names.empty()) {
      throw InputError("{} cannot resize the class {}, which names its nodes; use platform.add_nodes",
                       kPlatformNodes.name(), quote(nodes.name));
    }
    old_end += nodes.count;
    nodes.count = static_cast<int>((old_end * new_total + old_total / 2) / old_total - new_end);
    new_end += nodes.count;
    if (nodes.count == 0) {
      throw InputError("{}={} leaves no node in the class {}; raise it", kPlatformNodes.name(), new_total,
                       quote(nodes.name));
    }
  }
}

void read_classes(const JsonField& list, const std::filesystem::path& folder, double bandwidth,
                  PlatformDescription& platform) {
  const std::vector<JsonField> fields = list.items();
  if (fields.empty()) list.fail(R"(there is no compute node; add a class such as {"count": 16})");
  if (fields.size() > Cluster::kMaxClasses) {
    list.fail(fmt::format("more than the limit of {} classes; merge similar ones", Cluster::kMaxClasses));
  }
  std::unordered_set<std::string> names;
  for (const JsonField& field : fields) {
    const std::string name = fields.size() == 1 ? "node" : fmt::format("class{}", platform.classes.size());
    NodeClass nodes = read_node_class(field, name, bandwidth);
    if (!names.insert(nodes.name).second) {
      field.fail(fmt::format("another class is named {} too; rename one", quote(nodes.name)));
    }
    platform.classes.push_back(std::move(nodes));
    platform.background_loads.push_back(read_background_load(field, folder));
  }
}

}  // namespace

void use_network_settings(const Settings& settings) {
  settings.find(kPlatformBandwidth);
  settings.find(kPlatformLatency);
}

PlatformDescription describe_platform(const JsonField& root, const std::filesystem::path& folder,
                                      const Settings& settings) {
  root.expect_format(1, {"description", "classes", "network", "spread_jobs", "site"});
  if (const auto description = root.find("description")) description->text();
  const JsonField network = root.find("network").value_or(parse_json("{}", ""));

  NetworkDescription links;
  if (const auto field = network.find("bandwidth")) links.bandwidth = quantity_in(*field, Quantity::kBandwidth, 1);
  if (const auto field = network.find("latency"))
    links.latency = quantity_in(*field, Quantity::kTime, 0, kLongestLatency);
  const double bandwidth = peek_number(settings, kPlatformBandwidth, links.bandwidth);

  PlatformDescription platform;
  read_classes(root.at("classes"), folder, bandwidth, platform);
  const std::int64_t described_nodes = total_nodes(platform.classes);
  const auto new_size = settings.find(kPlatformNodes);
  if (new_size && *new_size != described_nodes) resize_classes(platform.classes, *new_size);
  add_nodes(platform, settings);
  override_node_power(platform.classes, settings);
  if (const auto problem = problem_with(platform.classes)) root.at("classes").fail(*problem);
  if (const auto spreads = root.find("spread_jobs")) platform.spreads_jobs = spreads->boolean();
  if (const auto site = root.find("site")) {
    amend_site(platform.site.rules.emplace(), *site, {Cluster(platform.classes), platform.site.removed_classes});
  }

  const std::int64_t nodes = total_nodes(platform.classes);
  platform.network = describe_topology(network, static_cast<int>(nodes), nodes != described_nodes);
  platform.network.bandwidth = bandwidth;
  platform.network.latency = peek_number(settings, kPlatformLatency, links.latency);
  return platform;
}

PlatformDescription describe_slurm_platform(const std::string& bytes, const std::filesystem::path& file,
                                            const Settings& settings) {
  if (settings.find(kPlatformNodes)) {
    throw InputError("{}: {} cannot tell which kind of node to change; use platform.add_nodes, such as n01=+4",
                     file.string(), kPlatformNodes.name());
  }
  auto [classes, site, is_slurm_conf, notices] = slurm::read_configuration(bytes, file, settings.find(kSitePartitions));
  PlatformDescription platform{
      std::move(classes), {}, {}, true, {std::move(site), is_slurm_conf, {}, std::move(notices)}};
  platform.background_loads.resize(platform.classes.size());
  add_nodes(platform, settings);
  override_node_power(platform.classes, settings);
  if (const auto problem = problem_with(platform.classes)) throw InputError("{}: {}", file.string(), *problem);

  const auto nodes = static_cast<int>(total_nodes(platform.classes));
  NetworkDescription& network = platform.network = {.topology = make_star(nodes), .links = static_cast<double>(nodes)};
  network.bandwidth = peek_number(settings, kPlatformBandwidth, network.bandwidth);
  network.latency = peek_number(settings, kPlatformLatency, network.latency);
  for (NodeClass& kind : platform.classes) kind.bandwidth = network.bandwidth;
  return platform;
}

bool is_next_slower(const PowerState& state, const NodeClass& nodes) {
  const PowerState last = nodes.slower_states.empty() ? PowerState{nodes.speed, nodes.idle_watts, nodes.busy_watts}
                                                      : nodes.slower_states.back();
  return state.speed > 0 && state.speed < last.speed &&
         state.idle_watts <= std::min(last.idle_watts, state.busy_watts) && state.busy_watts <= last.busy_watts;
}

}  // namespace egret
