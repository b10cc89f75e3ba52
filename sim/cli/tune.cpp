#include <nlohmann/json.hpp>

#include "models/core/file.hpp"
#include "sim/cli/command.hpp"
#include "sim/run/result_folder.hpp"
#include "sim/study/sweep/sweep_spec.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

constexpr const char* kPlanName = ".tuning.json";

struct TuneFlags {
  std::string spec;
  std::filesystem::path out;
  SweepLimits limits;
  bool slurm = false;
  std::vector<std::string> sbatch;
};

FileNames tuning_files(const std::filesystem::path& folder) {
  FileNames names{kPlanName, "tuned.json", "history.csv"};
  std::erase_if(names, [&](const std::filesystem::path& name) { return !is_regular_file(folder / name); });
  return names;
}

int tune(const TuneFlags& flags) {
  const Json plan = read_tuning_plan(flags.spec);
  const auto plan_file = flags.out / kPlanName;
  std::error_code error;
  if (exists(flags.out, error) && !exists(plan_file, error) && !(is_directory(flags.out) && is_empty(flags.out)))
    throw InputError("{}: it holds something other than a tuning; choose another --out", flags.out.string());
  create_directories(flags.out, error);
  if (error) throw InputError("{}: cannot make the folder ({})", flags.out.string(), error.message());
  if (!exists(plan_file)) write_file(plan_file, "");  // Marks the folder, so that an interrupted tuning can resume.
  ResultFolder result(Replacement{flags.out, tuning_files});
  write_file(result.path() / kPlanName, to_text(plan));
  if (plan.contains("notice")) fmt::print(stderr, "egret: {}\n", plan["notice"].get<std::string>());

  std::vector<std::string> arguments{result.path() / kPlanName, flags.out,
                                     fmt::format("--jobs={}", flags.limits.workers)};
  if (flags.slurm) arguments.insert(arguments.end(), {"--slurm", "--sbatch=--wait"});
  for (const std::string& option : flags.sbatch) arguments.push_back("--sbatch=" + option);
  if (const int status = run_python("tuner", arguments); status != kExitDone) return status;
  result.commit();
  fmt::print("Result: {}\n", (flags.out / "tuned.json").string());
  return kExitDone;
}

void define_tune(CLI::App& command, TuneFlags& flags) {
  add_option(command, "spec", "SPEC.json", flags.spec, "A sweep spec with the parameters to search")->required();
  add_option(command, "--out", "DIR", flags.out, "Folder for the results; runs already there are kept")->required();
  add_workers_option(command, flags.limits.workers);
  auto* const slurm = command.add_flag("--slurm", flags.slurm, "Submit each generation as a job array, and wait");
  add_repeated(command, "--sbatch", "OPTION", flags.sbatch, "An option for sbatch, such as --sbatch=--time=30")
      ->needs(slurm);
}

const bool kTuneRegistered = register_command(
    {.name = "tune",
     .summary = "Search parameters on the first part of a log, and report the gain on the rest",
     .examples =
         {R"(echo '{"workload": "demo.swf", "policy": "saf", "search": {"policy.starvation": {"from": 1e3, "to": 1e6}}, "generations": 3}' > tune.json)",
          "egret tune tune.json --out tuning"},
     .define = with_flags(define_tune, tune)});

}  // namespace
}  // namespace egret
