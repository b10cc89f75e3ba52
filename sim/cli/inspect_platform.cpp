#include "sim/cli/inspect_platform.hpp"

#include <nlohmann/json.hpp>

#include "models/core/file.hpp"
#include "sim/cli/run_options.hpp"
#include "sim/output/result_files.hpp"
#include "sim/platform/description.hpp"
#include "sim/platform/platform.hpp"
#include "sim/platform/quantity.hpp"

namespace egret {
namespace {

void print_node_classes(const Cluster& cluster) {
  constexpr auto kRow = "  {:<14}{:>8}{:>7}{:>11}{:>11}{:>14}{:>11}{:>9}{:>12}\n";
  fmt::print(kRow, "class", "nodes", "cores", "speed", "memory", "accelerators", "watts", "price/h", "link");
  for (const NodeClass& nodes : cluster.classes()) {
    const std::string accelerators =
        fmt::format("{} x {}", nodes.accelerators, quantity_text(nodes.accelerator_speed, Quantity::kSpeed));
    fmt::print(kRow, nodes.name, nodes.count, nodes.cores, quantity_text(nodes.speed, Quantity::kSpeed),
               nodes.memory ? quantity_text(static_cast<double>(*nodes.memory), Quantity::kBytes) : "no limit",
               nodes.accelerators > 0 ? accelerators : "-",
               nodes.busy_watts > 0 ? fmt::format("{:g}-{:g}", nodes.idle_watts, nodes.busy_watts) : "-",
               nodes.price > 0 ? fmt::format("{:g}", nodes.price) : "-",
               nodes.bandwidth > 0 ? quantity_text(nodes.bandwidth, Quantity::kBandwidth) : "-");
  }
}

}  // namespace

bool is_platform_file(const std::string& file) {
  char first = 0;
  if (!std::filesystem::is_regular_file(file)) return false;
  for (std::ifstream stream = open_input(file);
       stream >> first && std::string_view("\xef\xbb\xbf").find(first) != std::string::npos;) {
  }
  if (first != '{' && first != '/') return first == '<';
  const JsonDocument document = JsonDocument::load(file);
  return document.root().find("classes") || document.root().find("network");
}

void inspect_platform(const std::string& file, const Settings& settings, bool as_json) {
  const Platform platform = Platform::load(file, settings);
  use_network_settings(settings);
  report_unread(settings);
  const Cluster& cluster = platform.cluster();
  if (as_json) {
    Json facts = describe_cluster(cluster);
    facts["network"] = platform.network_summary();
    fmt::print("{}", to_text(facts));
    return;
  }
  fmt::print("{} nodes, {} cores\n", cluster.node_count(), cluster.core_count());
  print_node_classes(cluster);
  fmt::print("Network: {}\n", platform.network_summary());
}

}  // namespace egret
