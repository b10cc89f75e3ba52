#include <memory>
#include <nlohmann/json.hpp>

#include "models/core/error.hpp"
#include "sim/cli/command.hpp"
#include "sim/cli/inspect_platform.hpp"
#include "sim/cli/number_flag.hpp"
#include "sim/cli/run_options.hpp"
#include "sim/output/log_facts.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/run.hpp"
#include "sim/run/single_file.hpp"
#include "sim/simgrid/hosts.hpp"
#include "sim/system/installation.hpp"
#include "sim/workload/load.hpp"

namespace egret {
namespace {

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
  const int status = run_python("log_plot", {"--", table, picture.path(), inputs.workload.name,
                                             std::to_string(inputs.platform->cluster().core_count())});
  if (status == kExitDone) picture.commit();
  return status;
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
  const Inputs inputs = load_inputs(flags.spec, load_platform);
  report_unread(flags.spec.settings);
  const Json facts = log_facts(inputs.workload, inputs.platform->cluster());
  if (flags.json) {
    fmt::print("{}", to_text(facts));
  } else {
    print_log_facts(facts);
  }
  std::fflush(stdout);
  return picture ? plot_log(inputs, *picture) : kExitDone;
}

Action define_inspect(CLI::App& command) {
  const auto flags = std::make_shared<InspectFlags>();
  command.add_option("file", flags->spec.workload, "A workload or a platform; - is standard input")
      ->type_name("FILE")
      ->required();
  command.add_option("--platform", flags->platform, "Judge a workload on this platform")->type_name("FILE");
  command.add_option("--set", flags->assignments, "Set a workload.* or platform.* parameter")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  command.add_option("--seed", flags->spec.seed, "Seed of the transforms (default: 1)")
      ->type_name("N")
      ->transform(number_from_to(0, kLargestSeed));
  command.add_option("--plot", flags->plot, "Draw the workload into this .png, .svg or .pdf")->type_name("FILE");
  command.add_flag("--json", flags->json, "Print JSON");
  return [flags] {
    try {
      return inspect_file(*flags);
    } catch (const UnmappedTable& table) {
      if (!flags->plot.empty()) throw;
      fmt::print("{}", table.proposal());
      fmt::print(stderr,
                 "egret: this table needs a mapping. Save the proposal, check its columns and units, and pass it "
                 "with --set workload.mapping=FILE\n");
      return kExitDone;
    }
  };
}

const bool kInspectRegistered =
    register_command({.name = "inspect",
                      .summary = "Describe a workload or a platform, and what a run would skip or repair",
                      .examples = {"egret inspect demo.swf --plot demo.png",
                                   "egret inspect demo.swf --platform heterogeneous.json --json",
                                   "egret inspect torus.json", "egret inspect jobs.csv > mapping.json"},
                      .define = define_inspect});

}  // namespace
}  // namespace egret
