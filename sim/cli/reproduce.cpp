#include <map>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "sim/cli/command.hpp"
#include "sim/run/result_folder.hpp"
#include "sim/run/text_table.hpp"
#include "sim/study/check/check.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

struct ReproduceFlags {
  std::string experiment;
  std::string out;
  SweepLimits limits;
  bool accept = false;
  bool no_report = false;
};

std::map<std::string, std::filesystem::path> bundled_experiments() {
  std::map<std::string, std::filesystem::path> experiments;
  for (const auto& entry : std::filesystem::directory_iterator(data_directory() / "results")) {
    if (std::filesystem::exists(entry.path() / "spec.json")) experiments[entry.path().filename()] = entry.path();
  }
  return experiments;
}

int list_experiments() {
  std::vector<std::vector<std::string>> rows{{"experiment", "title"}};
  for (const auto& [name, folder] : bundled_experiments()) {
    const JsonField spec = load_json(folder / "spec.json");
    rows.push_back({name, spec.text_or("title") + (spec.flag("slow") ? " (slow)" : "")});
  }
  fmt::print("{}", text_table(rows, "<<"));
  return kExitDone;
}

std::filesystem::path find_experiment(const std::string& name) {
  if (std::filesystem::exists(std::filesystem::path(name) / "spec.json")) return name;
  const auto bundled = bundled_experiments();
  if (bundled.contains(name)) return bundled.at(name);
  throw InputError("{}: no spec.json there, and {}", name, unknown_name("experiment", name, keys_of(bundled)));
}

int reproduce(const ReproduceFlags& flags) {
  if (flags.experiment.empty()) return list_experiments();
  if (flags.out.empty()) throw InputError("--out is required; see --help");
  const auto experiment = find_experiment(flags.experiment);
  if (!flags.accept && !std::filesystem::exists(experiment / "summary.csv")) {
    throw InputError("{}: it has no expected summary.csv yet; add --accept to make one", experiment.string());
  }
  const Sweep sweep(experiment / "spec.json");
  sweep.claim(flags.out);
  if (!flags.no_report) claim_report(flags.out);
  if (flags.accept) claim_baseline(experiment, sweep.inputs());
  std::optional<SingleFile> picture;
  if (flags.accept && !flags.no_report) picture.emplace(experiment / "picture.png", FileKind::kPicture);

  if (const int status = sweep_here(sweep, flags.out, flags.limits); status != kExitDone) return status;

  std::vector<std::string> plot_options;
  if (picture) plot_options.push_back("--picture=" + picture->path().string());
  const int report_status = flags.no_report ? kExitDone : write_report(flags.out, plot_options);
  if (flags.accept) {
    accept_baseline(experiment, flags.out, /*summary_only=*/true);
    if (picture && exists(picture->path())) picture->commit();
    fmt::print("These are now the expected results of {}\n", experiment.string());
    return report_status;
  }
  const CheckResult result = check(experiment, flags.out, {.exact = true});
  fmt::print("{}", check_text(result));
  return result.failed() ? kExitRegression : report_status;
}

void define_reproduce(CLI::App& command, ReproduceFlags& flags) {
  add_option(command, "experiment", "NAME", flags.experiment,
             "A bundled experiment, or a folder; without one, lists them");
  add_option(command, "--out", "DIR", flags.out, "Folder for the results");
  add_workers_option(command, flags.limits.workers);
  command.add_flag("--accept", flags.accept, "Replace the experiment's summary.csv and picture.png");
  command.add_flag("--no-report", flags.no_report, "Leave out report.html and the picture");
}

const bool kReproduceRegistered =
    register_command({.name = "reproduce",
                      .summary = "Run an experiment again, plot it, and check it against its expected summary",
                      .examples = {"egret reproduce", "egret reproduce load --out load"},
                      .define = with_flags(define_reproduce, reproduce)});

}  // namespace
}  // namespace egret
