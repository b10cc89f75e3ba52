#include "sim/sweep/slurm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <set>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

constexpr std::size_t kUsualSlurmTasks = 100;

// Every name arrives as an argument, so no text of the user's is ever part of the script.
constexpr std::string_view kSlurmScript = R"(#!/bin/sh
# One task of an Egret sweep. Arguments: the program, this submission's folder, then options of `egret sweep`.
program=$1
submission=$2
shift 2
exec "$program" sweep "$submission/$SLURM_ARRAY_TASK_ID.json" --out "$submission/../.." --worker \
  --jobs "${SLURM_CPUS_PER_TASK:-1}" "$@"
)";

std::vector<std::string> words_in_file(const std::filesystem::path& file) {
  std::ifstream stream(file);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// Runs one of Slurm's commands with its output in `file`, and returns its exit status.
int run_slurm(const std::filesystem::path& file, const std::vector<std::string>& command) {
  constexpr int kNotFound = 127;
  std::vector<std::string> redirected{"sh", "-c", R"(command -v "$1" >/dev/null || exit 127; exec "$@" >"$0")", file};
  redirected.insert(redirected.end(), command.begin(), command.end());
  const int status = run_program(redirected);
  if (status == kNotFound) throw InputError("--slurm: {} is not on PATH; run this where you submit jobs", command[0]);
  return status;
}

std::vector<std::string> ask_slurm(const SweepFolder& folder, const std::vector<std::string>& command) {
  const auto file = folder.path() / "slurm" / (command[0] + ".txt");
  if (run_slurm(file, command) != 0) throw SimulationError("{} failed; try again when Slurm answers", command[0]);
  return words_in_file(file);
}

std::size_t largest_job_array(const SweepFolder& folder) {
  constexpr std::string_view kTaskLimit = "max_array_tasks=";
  const auto words = ask_slurm(folder, {"scontrol", "show", "config"});
  std::size_t largest = SweepSpec::kMaxRuns;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "MaxArraySize" && i + 2 < words.size()) largest = std::min(largest, std::stoul(words[i + 2]));
    if (const std::size_t at = words[i].find(kTaskLimit); at != std::string::npos) {
      largest = std::min(largest, std::stoul(words[i].substr(at + kTaskLimit.size())));
    }
  }
  if (largest == 0) throw InputError("--slurm: this cluster has job arrays switched off; use --shard instead");
  return largest;
}

std::filesystem::path new_submission_folder(const SweepFolder& folder) {
  for (int number = 1;; ++number) {
    auto submission = std::filesystem::absolute(folder.path()) / "slurm" / std::to_string(number);
    if (std::filesystem::create_directory(submission)) return submission;
  }
}

/// sbatch expands % in a log's name, and a backslash anywhere in it stops all expansion.
std::string slurm_log_pattern(const std::string& submission) {
  if (submission.find('\\') != std::string::npos) return "/dev/null";
  return boost::replace_all_copy(submission, "%", "%%") + "/%a.log";
}

/// From sbatch's "JOB" or "JOB;CLUSTER". Empty if nothing was submitted.
std::string submitted_job(const std::filesystem::path& submission) {
  const auto words = words_in_file(submission / "job.txt");
  return words.empty() ? "" : words.back().substr(0, words.back().find(';'));
}

std::size_t divide_rounding_up(std::size_t total, std::size_t parts) { return (total + parts - 1) / parts; }

}  // namespace

std::vector<Sweep::Run> not_in_slurm(const SweepFolder& folder, const Sweep& sweep, Shard shard) {
  std::filesystem::create_directory(folder.path() / "slurm");
  // Filters from the user's profile would hide jobs, which would then be submitted again.
  for (const char* filter : {"SQUEUE_ACCOUNT", "SQUEUE_FORMAT2", "SQUEUE_LICENSES", "SQUEUE_NAMES", "SQUEUE_PARTITION",
                             "SQUEUE_QOS", "SQUEUE_STATES", "SQUEUE_USERS"}) {
    unsetenv(filter);
  }
  const auto active = ask_slurm(folder, {"squeue", "--me", "--all", "--noheader", "--format=%F"});
  std::set<std::string> held;
  for (const auto& submission : std::filesystem::directory_iterator(folder.path() / "slurm")) {
    if (std::ranges::find(active, submitted_job(submission)) == active.end()) continue;
    for (std::string& identity : words_in_file(submission.path() / "runs.txt")) held.insert(std::move(identity));
  }
  // Looked for only now, so that a job that ended a moment ago is not submitted again.
  auto runs = sweep.missing(folder.path(), shard);
  std::erase_if(runs, [&](const Sweep::Run& run) { return held.contains(run.identity); });
  return runs;
}

SlurmSubmission submit_to_slurm(const SweepFolder& folder, const Sweep& sweep, const std::vector<Sweep::Run>& runs,
                                const SlurmOptions& options, std::optional<Seconds> timeout) {
  const std::size_t wanted = options.chunk ? divide_rounding_up(runs.size(), *options.chunk) : kUsualSlurmTasks;
  const std::size_t tasks = std::min({wanted, runs.size(), largest_job_array(folder)});
  const auto submission = new_submission_folder(folder);

  // Runs are dealt out in turn, since neighbours in a spec tend to cost the same.
  std::string identities;
  for (std::size_t task = 0; task < tasks; ++task) {
    std::vector<RunSpec> chunk;
    for (std::size_t i = task; i < runs.size(); i += tasks) {
      chunk.push_back(sweep.spec().run(runs[i].index));
      identities += runs[i].identity + '\n';
    }
    write_file(submission / fmt::format("{}.json", task), sweep_spec_text(chunk));
  }
  write_file(submission / "runs.txt", identities);
  write_file(submission / "task.sh", kSlurmScript);

  std::vector<std::string> command{"sbatch", "--parsable", "--job-name=egret", fmt::format("--array=0-{}", tasks - 1),
                                   "--output=" + slurm_log_pattern(submission)};
  command.insert(command.end(), options.sbatch.begin(), options.sbatch.end());
  command.insert(command.end(), {submission / "task.sh", program_path(), submission});
  if (timeout) command.push_back(fmt::format("--timeout={}", *timeout));
  run_slurm(submission / "job.txt", command);  // With --wait, its status is that of the tasks.
  const std::string job = submitted_job(submission);
  if (job.empty()) {
    std::filesystem::remove_all(submission);
    throw InputError("sbatch did not take the job; correct the --sbatch options");
  }
  return {job, tasks, submission};
}

}  // namespace egret
