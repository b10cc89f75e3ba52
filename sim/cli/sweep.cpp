#include "sim/cli/command.hpp"
#include "sim/run/result_folder.hpp"
#include "sim/run/summary_table.hpp"
#include "sim/run/text_table.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

constexpr std::size_t kMostSweepMessages = 5;

struct SweepFlags {
  std::string spec;
  std::string out;
  SweepLimits limits;
  std::optional<std::string> shard;
  SlurmOptions slurm_options;
  bool slurm = false;
  bool dry_run = false;
  bool worker = false;
  bool no_report = false;
};

/// Returns the reasons of the runs that failed.
std::vector<std::string> execute_with_bar(const Sweep& sweep, const SweepFolder& folder,
                                          const std::vector<Sweep::Run>& runs, const SweepLimits& limits) {
  std::vector<std::string> notices;
  std::vector<std::string> failures;
  ProgressListener bar = progress_bar("sweep");
  std::size_t done = 0;
  bar(done, runs.size());
  sweep.execute(folder, runs, limits, [&](const TaskEnd& end) {
    if (end.kind != TaskEnd::Kind::kDone) {
      failures.push_back(end.text);
    } else if (notices.size() < kMostSweepMessages) {
      add_notices(end, notices);
    }
    bar(++done, runs.size());
  });
  bar = nullptr;
  for (const std::string& notice : notices) fmt::print(stderr, "egret: in some runs: {}\n", notice);
  return failures;
}

/// Nothing while runs are still to come.
std::optional<int> collect_sweep(const Sweep& sweep, const SweepFolder& folder) {
  const auto table = sweep.collect(folder);
  if (!table) return std::nullopt;
  if (sweep.common_speed().speed()) fmt::print(stderr, "egret: {}\n", sweep.common_speed().notice());
  for (const std::string& notice : sweep.unread_notices(folder, *table)) fmt::print(stderr, "egret: {}\n", notice);
  fmt::print("{}", uneven_losses_text(*table));
  fmt::print("Summary: {}\n", (folder.path() / "summary.csv").string());
  return report_failures(*table);
}

/// For a command that ends well while runs are still to come. An earlier summary must not pass for theirs.
std::optional<int> collect_or_withdraw(const Sweep& sweep, const SweepFolder& folder) {
  if (!sweep.missing(folder.path()).empty()) sweep.withdraw_summary(folder);
  return collect_sweep(sweep, folder);
}

void wait_for_turn(SweepFolder& folder) {
  folder.take_turn([&] { fmt::print(stderr, "egret: waiting for another sweep in {}\n", folder.path().string()); });
}

int sweep_one_shard(const Sweep& sweep, const SweepFlags& flags, Shard shard) {
  const SweepFolder folder(flags.out);
  const auto runs = sweep.missing(flags.out, shard);
  const auto failures = execute_with_bar(sweep, folder, runs, flags.limits);
  fmt::print("Ran {}.\n", counted(runs.size(), "run"));
  if (!flags.worker) {
    if (const auto status = collect_or_withdraw(sweep, folder)) return *status;
    fmt::print("The last shard to end writes summary.csv, as does this command without --shard.\n");
  }
  for (const std::string& reason : failures) fmt::print(stderr, "egret: {}\n", reason);
  return failures.empty() ? kExitDone : kExitUnfinished;
}

int sweep_on_slurm(const Sweep& sweep, const SweepFlags& flags, Shard shard) {
  SweepFolder folder(flags.out);
  wait_for_turn(folder);
  fmt::print("{}", submit_to_slurm(folder, sweep, shard, flags.slurm_options, flags.limits.timeout));
  if (const auto status = collect_or_withdraw(sweep, folder)) return *status;
  fmt::print("Waiting for {}. Repeat this command to collect them, and to submit again any that were lost.\n",
             counted(sweep.missing(flags.out).size(), "run"));
  return kExitDone;
}

int run_sweep(const SweepFlags& flags) {
  if (flags.out.empty() && !flags.dry_run) throw InputError("--out is required; see --help");
  const Shard shard = flags.shard ? Shard::parse(*flags.shard) : Shard{};
  const Sweep sweep(flags.spec);
  if (!flags.out.empty() && !flags.worker) sweep.claim(flags.out);
  if (flags.dry_run) {
    sweep.check_files(flags.out, flags.limits);
    fmt::print("{} runs, {} to do\n", sweep.runs().size(), sweep.missing(flags.out, shard).size());
    return kExitDone;
  }
  const bool reports = !flags.no_report && !flags.worker;
  if (reports) claim_report(flags.out);
  const int status = flags.slurm                   ? sweep_on_slurm(sweep, flags, shard)
                     : flags.shard || flags.worker ? sweep_one_shard(sweep, flags, shard)
                                                   : sweep_here(sweep, flags.out, flags.limits);
  const bool is_collected = exists(std::filesystem::path(flags.out) / "summary.csv");
  return reports && is_collected ? std::max(status, write_report(flags.out, {})) : status;
}

void define_sweep(CLI::App& command, SweepFlags& flags) {
  add_option(command, "spec", "SPEC.json", flags.spec, "The flags of 'egret run' as JSON, where a list is an axis")
      ->required();
  add_option(command, "--out", "DIR", flags.out, "Folder for the results; runs already there are kept");
  add_workers_option(command, flags.limits.workers);
  add_number(command, "--timeout", flags.limits.timeout, "Stop a run after this long, by the wall clock", 1e-3, 1e9)
      ->type_name("SECONDS");
  command.add_flag("--dry-run", flags.dry_run, "Check the spec and count the runs");
  command.add_flag("--no-report", flags.no_report, "Leave out report.html");
  add_option(command, "--shard", "I/N", flags.shard, "Run only part I of N, from 1");
  auto* const slurm = command.add_flag("--slurm", flags.slurm, "Submit the missing runs as a job array, or collect");
  add_number(command, "--chunk", flags.slurm_options.chunk, "Runs in each array task (default: spread over 100 tasks)",
             1, SweepSpec::kMaxRuns)
      ->needs(slurm);
  add_repeated(command, "--sbatch", "OPTION", flags.slurm_options.sbatch,
               "An option for sbatch, such as --sbatch=--time=30")
      ->needs(slurm);
  command.add_flag("--worker", flags.worker, "Add runs and write no summary, as each array task does")->excludes(slurm);
}

const bool kSweepRegistered = register_command(
    {.name = "sweep",
     .summary = "Run a grid of workloads, platforms, policies, seeds and parameters",
     .examples =
         {R"(echo '{"workload": "demo.swf", "policy": ["easy", "sjf"], "set": {"workload.load": [0.7, 0.9]}}' > spec.json)",
          "egret sweep spec.json --out sweep", "egret sweep spec.json --out sweep --slurm --sbatch=--partition=short"},
     .define = with_flags(define_sweep, run_sweep)});

}  // namespace

void add_workers_option(CLI::App& command, int& workers) {
  add_number(command, "-j,--jobs", workers, "Runs at a time (default: one for each core)", 1, 4096);
}

int sweep_here(const Sweep& sweep, const std::string& out, const SweepLimits& limits) {
  SweepFolder folder(out);
  wait_for_turn(folder);
  const auto runs = sweep.missing(out);
  execute_with_bar(sweep, folder, runs, limits);
  fmt::print("{}: {} made now, {} reused.\n", counted(sweep.runs().size(), "run"), readable_number(runs.size()),
             readable_number(sweep.runs().size() - runs.size()));
  return collect_sweep(sweep, folder).value_or(kExitUnfinished);
}

int report_failures(const SummaryTable& table, std::string_view sequel) {
  const auto axes = table.axes();
  std::size_t failures = 0;
  for (const SummaryRow& row : table.rows()) {
    if (row.ok() || ++failures > kMostSweepMessages) continue;
    fmt::print(stderr, "egret: {}{}{}\n", table.describe(row, axes), axes.empty() ? "" : ": ", row.reason);
  }
  if (failures == 0) return kExitDone;
  fmt::print(stderr, "egret: {} of {} did not finish; {}\n", failures, counted(table.rows().size(), "run"), sequel);
  return kExitUnfinished;
}

void claim_report(const std::string& folder) {
  const auto report = std::filesystem::path(folder) / kReportName;
  if (std::error_code ignored; !folder.empty() && exists(report, ignored)) SingleFile::claim(report, FileKind::kReport);
}

int write_report(const std::string& folder, std::vector<std::string> options) {
  SingleFile report(std::filesystem::path(folder) / kReportName, FileKind::kReport);
  options.insert(options.end(), {"--report=" + report.path().string(), "--", folder});
  try {
    if (const int status = run_python("plot", options); status != kExitDone) {
      return status == kExitBadInput ? status : kExitUnfinished;
    }
  } catch (const InputError& error) {
    fmt::print(stderr, "egret: no report, since {}\n", error.what());
    return kExitDone;
  }
  report.commit();
  fmt::print("Report: {}\n", (std::filesystem::path(folder) / kReportName).string());
  return kExitDone;
}

}  // namespace egret
