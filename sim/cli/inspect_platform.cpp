#include "sim/cli/inspect_platform.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/cli/run_options.hpp"
#include "sim/output/result_files.hpp"
#include "sim/platform/description.hpp"
#include "sim/platform/platform.hpp"
#include "sim/platform/quantity.hpp"
#include "sim/platform/site_assembly.hpp"
#include "sim/simgrid/hosts.hpp"
#include "sim/slurm/configuration.hpp"

namespace egret {
namespace {

/// What tells apart classes whose columns agree.
std::string traits_of(const NodeClass& nodes) {
  std::string text = nodes.accelerator_type.empty() ? "" : "  gpu:" + nodes.accelerator_type;
  if (nodes.weight != 1) text += fmt::format("  weight {}", nodes.weight);
  if (!nodes.features.empty()) text += fmt::format("  {}", fmt::join(nodes.features, ","));
  return printable(text);
}

void print_node_classes(const Cluster& cluster) {
  std::size_t width = 14;
  for (const NodeClass& nodes : cluster.classes()) width = std::max(width, nodes.name.size());
  constexpr auto kRow = "  {:<{}}{:>8}{:>7}{:>11}{:>11}{:>14}{:>11}{:>9}{:>12}{}\n";
  fmt::print(kRow, "class", width, "nodes", "cores", "speed", "memory", "accelerators", "watts", "price/h", "link", "");
  for (const NodeClass& nodes : cluster.classes()) {
    const std::string accelerators =
        nodes.accelerator_speed > 0
            ? fmt::format("{} x {}", nodes.accelerators, quantity_text(nodes.accelerator_speed, Quantity::kSpeed))
            : std::to_string(nodes.accelerators);
    fmt::print(kRow, nodes.name, width, nodes.count, nodes.cores, quantity_text(nodes.speed, Quantity::kSpeed),
               nodes.memory ? quantity_text(static_cast<double>(*nodes.memory), Quantity::kBytes) : "no limit",
               nodes.accelerators > 0 ? accelerators : "-",
               nodes.busy_watts > 0 ? fmt::format("{:g}-{:g}", nodes.idle_watts, nodes.busy_watts) : "-",
               nodes.price > 0 ? fmt::format("{:g}", nodes.price) : "-",
               nodes.bandwidth > 0 ? quantity_text(nodes.bandwidth, Quantity::kBandwidth) : "-", traits_of(nodes));
  }
}

Json describe_partitions(const Site& site, const Cluster& cluster) {
  Json partitions = Json::array();
  for (const QueueRule& queue : site.queues) {
    Json classes = Json::array();
    int nodes = 0;
    for (ClassId id = 0; id < cluster.class_count(); ++id) {
      if (!queue.limits.allows(id)) continue;
      classes.push_back(cluster.classes()[id].name);
      nodes += cluster.classes()[id].count;
    }
    partitions.push_back({{"name", queue.name},
                          {"default", queue.is_default},
                          {"nodes", nodes},
                          {"classes", classes},
                          {"max_time", queue.limits.max_time ? Json(*queue.limits.max_time) : Json()},
                          {"priority_tier", queue.priority_tier}});
  }
  return partitions;
}

Json describe_site(const Site& site, const Cluster& cluster) {
  std::set<std::string_view> users;
  for (const auto& [name, account] : site.accounts) {
    for (const auto& [user, member] : account.members) users.insert(user);
  }
  return {{"partitions", describe_partitions(site, cluster)},
          {"accounts", site.accounts.size()},
          {"users", users.size()},
          {"qos", site.qos.size()},
          {"reservations", site.reservations.size()}};
}

void print_site(const Json& site) {
  for (const Json& partition : site["partitions"]) {
    fmt::print("Partition {}{}: {} nodes, {}\n", printable(partition["name"].get<std::string>()),
               partition["default"].get<bool>() ? " (default)" : "", partition["nodes"].get<int>(),
               partition["max_time"].is_null() ? "no time limit"
                                               : fmt::format("up to {} s", partition["max_time"].get<double>()));
  }
  fmt::print("Site: {} accounts, {} users, {} QOS, {} reservations\n", site["accounts"].get<int>(),
             site["users"].get<int>(), site["qos"].get<int>(), site["reservations"].get<int>());
}

/// Enough for the comments that a slurm.conf may begin with.
std::string start_of(const std::string& file) {
  std::string bytes(std::size_t{1} << 20, '\0');
  bytes.resize(open_input(file).read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

}  // namespace

bool is_platform_file(const std::string& file) {
  char first = 0;
  if (!std::filesystem::is_regular_file(file)) return false;
  for (std::ifstream stream = open_input(file);
       stream >> first && std::string_view("\xef\xbb\xbf").find(first) != std::string::npos;) {
  }
  if (first != '{' && first != '/') return first == '<' || slurm::is_configuration(start_of(file));
  const JsonDocument document = JsonDocument::load(file);
  return document.root().find("classes") || document.root().find("network");
}

void inspect_platform(const std::string& file, const Settings& settings, bool as_json) {
  const auto loaded = load_platform(PlatformFile::read(file), settings);
  const Platform& platform = *loaded;
  std::vector<std::string> notices = platform.site().notices;
  const std::optional<Site> site = assemble_site(platform, settings, notices);
  use_network_settings(settings);
  report_unread(settings);
  const Cluster& cluster = platform.cluster();
  if (as_json) {
    Json facts = describe_cluster(cluster);
    facts["network"] = platform.network_summary();
    if (site) facts["site"] = describe_site(*site, cluster);
    if (!notices.empty()) facts["notices"] = notices;
    fmt::print("{}", to_text(facts));
    return;
  }
  fmt::print("{} nodes, {} cores\n", cluster.node_count(), cluster.core_count());
  print_node_classes(cluster);
  fmt::print("Network: {}\n", platform.network_summary());
  if (site) print_site(describe_site(*site, cluster));
  for (const std::string& notice : notices) fmt::print("Note: {}\n", notice);
}

}  // namespace egret
