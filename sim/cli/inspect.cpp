#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <string>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "models/core/parameter.hpp"
#include "sim/cli/command.hpp"
#include "sim/output/metrics.hpp"
#include "sim/output/result_files.hpp"
#include "sim/platform/description.hpp"
#include "sim/platform/platform.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/result_folder.hpp"
#include "sim/simgrid/hosts.hpp"
#include "sim/slurm/configuration.hpp"
#include "sim/system/installation.hpp"
#include "sim/text/quantity.hpp"
#include "sim/workload/load.hpp"
#include "sim/world/world.hpp"

namespace egret {
namespace {

/// What tells apart classes whose columns agree.
std::string traits_of(const NodeClass& nodes) {
  std::string text = nodes.accelerator_type.empty() ? "" : "  gpu:" + nodes.accelerator_type;
  for (const NodeResource& own : nodes.resources) {
    if (own.name != NodeResource::kCoreParts) text += fmt::format("  {}={}", own.name, own.count);
  }
  if (nodes.jobs_per_core > 1) text += fmt::format("  {} jobs on each core", nodes.jobs_per_core);
  if (nodes.fabric > 0) text += fmt::format("  fabric {}", nodes.fabric);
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

/// XML, Slurm's configuration, or JSON with a key that only platforms have. A pipe cannot be read twice, so it is taken
/// for a workload.
bool is_platform_file(const std::string& file) {
  char first = 0;
  if (!std::filesystem::is_regular_file(file)) return false;
  for (std::ifstream stream = open_input(file);
       stream >> first && std::string_view("\xef\xbb\xbf").find(first) != std::string::npos;) {
  }
  if (first != '{' && first != '/') return first == '<' || slurm::is_configuration(start_of(file));
  const JsonField document = load_json(file);
  return document.find("classes") || document.find("network");
}

/// What `egret inspect` prints of a platform.
void inspect_platform(const std::string& file, const Settings& settings, bool as_json) {
  const auto loaded = load_platform(PlatformFile::read(file), settings);
  const Platform& platform = *loaded;
  std::vector<std::string> notices = platform.site().notices;
  std::optional<Site> site = assemble_site(platform, settings, notices);
  if (site) slurm::configure_scheduler(*site, settings, notices);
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

struct InspectFlags {
  RunSpec spec;
  std::string platform;
  std::vector<std::string> assignments;
  std::string plot;
  bool json = false;
};

void print_spreads(const Json& facts) {
  fmt::print("\n  {:<22}{:>10}{:>10}{:>10}{:>10}{:>10}\n", "", "min", "median", "mean", "90%", "max");
  for (const auto& [key, label] : {std::pair{"processors", "processors"},
                                   {"run_time", "run time (s)"},
                                   {"requested_time", "requested time (s)"},
                                   {"accuracy", "run time / requested"}}) {
    fmt::print("  {:<22}", label);
    for (const char* statistic : {"min", "median", "mean", "p90", "max"}) {
      const auto value = facts[key][statistic].get<double>();
      fmt::print("{:>10.{}f}", value, value >= 100 || value == std::floor(value) ? 0 : 2);
    }
    fmt::print("\n");
  }
}

void print_log_facts(const Json& facts) {
  const auto number = [&](const char* key) { return facts[key].get<double>(); };
  const auto counted = [&](const char* plural) {
    const std::string_view word = plural;
    return fmt::format("{} {}", facts[plural].dump(), number(plural) == 1 ? word.substr(0, word.size() - 1) : word);
  };
  const Seconds span = number("span");
  fmt::print("{} ({}): {}, {} by {} over {}\n", facts["workload"].get<std::string>(),
             facts["format"].get<std::string>(), counted("records"), counted("jobs"), counted("users"),
             span < 86400 ? fmt::format("{:g} s", span) : fmt::format("{:.1f} days", span / 86400));
  if (!facts["offered_load"].is_null())
    fmt::print("Offered load: {:.3f} on {} cores\n", number("offered_load"), number("cores"));
  print_spreads(facts);
  fmt::print("\n  {:>8} killed: ran past the request\n", number("overruns"));
  for (const char* fate : {"skipped", "rejected"}) {
    for (const auto& [reason, found] : facts[fate].items()) {
      fmt::print("  {:>8} {}: {} (first on line {})\n", found["count"].dump(), fate, reason,
                 found["first_line"].dump());
    }
  }
  for (const auto& [repair, count] : facts["repaired"].items())
    fmt::print("  {:>8} repaired: {}\n", count.dump(), repair);
  for (const Json& notice : facts["notices"]) fmt::print("Note: {}\n", notice.get<std::string>());
}

int plot_log(const Inputs& inputs, SingleFile& picture) {
  const ScratchFolder scratch(std::filesystem::temp_directory_path());
  const auto table = scratch.path() / "log.csv";
  write_log_table(inputs.workload, table);
  const int status = run_python("log_plot", {table, picture.path(), inputs.workload.name,
                                             std::to_string(inputs.platform->cluster().core_count())});
  if (status == kExitDone) picture.commit();
  return status;
}

/// Submits each job to the site as `slurm` would meet it, and runs none. Returns the refused ones, and adds the notices
/// to the workload's.
std::vector<DroppedJob> submit_all(const RunSpec& spec, Inputs& inputs) {
  struct Idle final : Policy {
    void on_arrival(const JobRequest& /*job*/, const Dispatcher& /*dispatcher*/) override {}
    void schedule(Dispatcher& /*dispatcher*/) override {}
  };
  Workload& workload = inputs.workload;
  // No job ends, so none may wait for another.
  workload.dependencies.clear();
  workload.arrays.clear();
  World world(spec, inputs, spec.platform ? known_policy("slurm").traits : PolicyTraits());
  add_site(world);
  world.set_policy(std::make_unique<Idle>());
  Seconds last_end = 0;
  for (const Job& job : workload.jobs) last_end = std::max(last_end, job.request.submit + job.run_time);
  world.clock().move_to(last_end);
  world.settle();
  Outcome outcome = world.finish();
  std::ranges::move(outcome.notices, std::back_inserter(workload.notices));
  return std::move(outcome.rejected);
}

int inspect_file(InspectFlags flags) {
  flags.spec.workload = find_input(flags.spec.workload);
  if (!flags.platform.empty()) flags.spec.platform = find_input(flags.platform);
  for (const std::string& assignment : flags.assignments) flags.spec.settings.assign(assignment);
  if (is_platform_file(flags.spec.workload)) {
    if (!flags.plot.empty() || !flags.platform.empty()) {
      throw InputError("{}: this is a platform, and --plot and --platform are for workloads; leave them out",
                       flags.spec.workload);
    }
    inspect_platform(flags.spec.workload, flags.spec.settings, flags.json);
    return kExitDone;
  }

  std::optional<SingleFile> picture;
  if (!flags.plot.empty()) picture.emplace(flags.plot, FileKind::kPicture, with_referenced(input_files(flags.spec)));
  Inputs inputs = load_inputs(flags.spec, load_platform);
  const Json facts = log_facts(inputs.workload, inputs.platform->cluster(), submit_all(flags.spec, inputs));
  report_unread(flags.spec.settings);
  if (flags.json) {
    fmt::print("{}", to_text(facts));
  } else {
    print_log_facts(facts);
  }
  std::fflush(stdout);
  return picture ? plot_log(inputs, *picture) : kExitDone;
}

int inspect_or_propose(const InspectFlags& flags) {
  try {
    return inspect_file(flags);
  } catch (const UnmappedTable& table) {
    if (!flags.plot.empty()) throw;
    fmt::print("{}", table.proposal());
    fmt::print(stderr,
               "egret: this table needs a mapping. Save the proposal, check its columns and units, and pass it "
               "with --set workload.mapping=FILE\n");
    return kExitDone;
  }
}

void define_inspect(CLI::App& command, InspectFlags& flags) {
  add_option(command, "file", "FILE", flags.spec.workload, "A workload or a platform; - is standard input")->required();
  add_option(command, "--platform", "FILE", flags.platform, "Judge a workload on this platform");
  add_repeated(command, "--set", "KEY=VALUE", flags.assignments, "Set a workload.* or platform.* parameter");
  add_number(command, "--seed", flags.spec.seed, "Seed of the transforms (default: 1)", 0, kLargestSeed);
  add_option(command, "--plot", "FILE", flags.plot, "Draw the workload into this .png, .svg or .pdf");
  command.add_flag("--json", flags.json, "Print JSON");
}

const bool kInspectRegistered =
    register_command({.name = "inspect",
                      .summary = "Describe a workload or a platform, and what a run would skip or repair",
                      .examples = {"egret inspect demo.swf --plot demo.png",
                                   "egret inspect demo.swf --platform heterogeneous.json --json",
                                   "egret inspect torus.json", "egret inspect jobs.csv > mapping.json"},
                      .define = with_flags(define_inspect, inspect_or_propose)});

}  // namespace
}  // namespace egret
