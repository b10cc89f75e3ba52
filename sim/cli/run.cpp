#include "sim/run/run.hpp"
#include "sim/cli/command.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/result_folder.hpp"
#include "sim/run/text_table.hpp"
#include "sim/run/variant.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

struct RunFlags {
  RunOptions shared;
  std::string policy = RunSpec().policy;
  std::string manifest;
  bool allow_changed = false;
  std::string out;
};

RunSpec spec_to_repeat(const RunFlags& flags) {
  const RepeatedRun repeated = read_manifest(flags.manifest, {.takes_changed = flags.allow_changed});
  if (!repeated.changes.empty() && !flags.allow_changed) {
    throw InputError("{}; restore it, or add --allow-changed", repeated.changes.front());
  }
  if (!repeated.changes.empty() || repeated.version != egret_version()) {
    // Only a faithful repeat may replace the record that it repeats.
    const std::filesystem::path given = flags.manifest;
    ResultFolder(flags.out, {is_directory(given) ? given / kManifestName : given}).claim({});
  }
  for (const std::string& change : repeated.changes) fmt::print(stderr, "egret: {}\n", change);
  if (repeated.version != egret_version()) {
    fmt::print(stderr, "egret: the run was made by version {}, and this is {}\n", repeated.version, egret_version());
  }
  return repeated.spec;
}

void print_run_summary(const std::filesystem::path& folder) {
  const JsonField summary = load_json(folder / "summary.json");
  const auto jobs = [&](const char* outcome) { return summary.at("jobs").at(outcome).number(); };
  fmt::print("{} on {}: {} jobs read, {} completed, {} killed, {} rejected, {} skipped\n", summary.at("policy").text(),
             summary.at("workload").text(), jobs("read"), jobs("completed"), jobs("killed"), jobs("rejected"),
             jobs("skipped"));
  if (const auto lateness = summary.find("lateness")) {
    fmt::print("  throughput            {:12.1f} jobs a day\n", summary.at("throughput").number());
    fmt::print("  mean lateness         {:12.1f} s\n", lateness->at("mean").number());
  }
  fmt::print("  mean bounded slowdown {:12.3f}\n", summary.at("mean_bounded_slowdown").number());
  fmt::print("  mean wait             {:12.1f} s\n", summary.at("mean_wait").number());
  if (const auto seeds = summary.find("seeds")) {
    fmt::print("  over {:<4} seeds       {:12.1f} to {:.1f} s\n", seeds->at("count").number(),
               seeds->at("mean_wait").at("low").number(), seeds->at("mean_wait").at("high").number());
  }
  if (const auto recorded = summary.find("recorded")) {
    const auto correlation = recorded->find("correlation");
    fmt::print("  recorded mean wait    {:12.1f} s{}\n", recorded->at("mean_wait").number(),
               correlation ? fmt::format(", correlation {:.2f}", correlation->number()) : "");
  }
  fmt::print("  longest wait          {:12.1f} s\n", summary.at("max_wait").number());
  fmt::print("  makespan              {:12.1f} s\n", summary.at("makespan").number());
  fmt::print("  utilization           {:12.1f} %\n", 100 * summary.at("utilization").number());
  if (const auto trials = summary.find("trials"))
    fmt::print("  wasted by trial runs  {:12.2f} %\n", 100 * trials->at("wasted_share").number());
  if (summary.find("exact_request_share"))
    fmt::print("  (exact requests): most jobs ask for just their run time, so the policy knew the future\n");
  if (const auto partitions = summary.members("partitions"); partitions.size() > 1) {
    std::vector<std::vector<std::string>> rows{{"partition", "jobs", "mean bounded slowdown", "mean wait (s)"}};
    for (const auto& [name, own] : partitions) {
      rows.push_back({printable(name)});
      for (const char* figure : {"jobs", "mean_bounded_slowdown", "mean_wait"})
        rows.back().push_back(readable_number(own.at(figure).number()));
    }
    fmt::print("\n{}\n", text_table(rows, "<>>>"));
  }
  fmt::print("Results are in {}\n", folder.string());
}

int run_once(const RunFlags& flags) {
  RunSpec spec = flags.manifest.empty() ? flags.shared.spec() : spec_to_repeat(flags);
  if (flags.manifest.empty()) Variant::parse(flags.policy, find_input).apply_to(spec);
  const std::vector<std::string> notices = run(spec, flags.out, progress_bar(spec.policy));
  for (const std::string& notice : notices) fmt::print(stderr, "egret: {}\n", notice);
  report_unread(spec.settings);
  print_run_summary(flags.out);
  return kExitDone;
}

void define_run(CLI::App& command, RunFlags& flags) {
  flags.shared.add_to(command);
  add_option(command, "--policy", "NAME", flags.policy, "Scheduling policy (default: easy); 'egret list' shows them");
  auto* const manifest =
      add_option(command, "--manifest", "FILE", flags.manifest, "Repeat the run that wrote this manifest.json")
          ->excludes("--workload", "--platform", "--placement", "--set", "--seed", "--policy");
  command.add_flag("--allow-changed", flags.allow_changed, "Repeat it on the inputs as they are now")->needs(manifest);
  add_option(command, "--out", "DIR", flags.out, "Folder for the results")->required();
}

const bool kRunRegistered = register_command(
    {.name = "run",
     .summary = "Replay a workload under one policy",
     .examples = {"egret run --workload demo.swf --out easy",
                  "egret run --workload demo.swf --platform torus.json --placement gradient --policy fcfs --out fcfs",
                  "egret run --workload demo.swf --set workload.load=0.9 --set policy.predictor=oracle --out busy",
                  "egret run --manifest easy/manifest.json --out again"},
     .define = with_flags(define_run, run_once)});

}  // namespace
}  // namespace egret
