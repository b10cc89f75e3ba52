#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <nlohmann/json.hpp>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "models/core/json.hpp"
#include "sim/run/text_table.hpp"
#include "sim/study/sweep/sweep.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

constexpr std::size_t kUsualSlurmTasks = 100;
constexpr int kSubmissionFormatVersion = 1;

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
int run_slurm(const std::filesystem::path& file, const std::vector<std::string>& command,
              std::string_view preamble = "") {
  constexpr int kNotFound = 127;
  std::vector<std::string> redirected{
      "sh", "-c", std::string(preamble) + R"(command -v "$1" >/dev/null || exit 127; exec "$@" >"$0")", file};
  redirected.insert(redirected.end(), command.begin(), command.end());
  const int status = run_program(redirected);
  if (status == kNotFound) throw InputError("--slurm: {} is not on PATH; run this where you submit jobs", command[0]);
  return status;
}

/// Asks the default cluster if `clusters` is empty. Returns the file that holds the answer.
std::filesystem::path ask_slurm(const SweepFolder& folder, std::vector<std::string> command,
                                const std::string& clusters) {
  // The user's profile could hide jobs, which would then be submitted again.
  constexpr std::string_view kPlainly =
      "unset SLURM_CLUSTERS SQUEUE_ACCOUNT SQUEUE_FORMAT2 SQUEUE_LICENSES SQUEUE_NAMES SQUEUE_PARTITION SQUEUE_QOS "
      "SQUEUE_STATES SQUEUE_USERS; ";
  if (!clusters.empty()) command.insert(command.begin() + 1, "--clusters=" + clusters);
  auto file = folder.scratch() / "answer.txt";
  if (run_slurm(file, command, kPlainly) != 0) {
    throw SimulationError("{} failed; try again when Slurm answers", command[0]);
  }
  return file;
}

/// Those among which sbatch will choose. Empty: the default one.
std::string wanted_clusters(const std::vector<std::string>& options) {
  std::string clusters;
  for (const char* variable : {"SBATCH_CLUSTERS", "SLURM_CLUSTERS"}) {  // In sbatch too, the later one wins.
    if (const char* value = std::getenv(variable)) clusters = value;
  }
  for (auto option = options.begin(); option != options.end(); ++option) {
    const bool is_short = option->starts_with("-M");
    const std::string name = option->substr(0, is_short ? 2 : option->find('='));
    if (!is_short && name != "--clusters" && name != "--cluster") continue;
    if (*option != name) {
      clusters = option->substr(name.size() + (is_short ? 0 : 1));
    } else if (option + 1 != options.end()) {
      clusters = *(option + 1);
    }
  }
  return clusters;
}

std::size_t largest_job_array(const SweepFolder& folder, const std::string& clusters) {
  constexpr std::string_view kTaskLimit = "max_array_tasks=";
  std::vector<std::string> names;  // scontrol takes one at a time.
  boost::split(names, clusters == "all" ? "" : clusters, [](char letter) { return letter == ','; });
  std::vector<std::string> words;
  for (const std::string& name : names) {
    std::ranges::move(words_in_file(ask_slurm(folder, {"scontrol", "show", "config"}, name)),
                      std::back_inserter(words));
  }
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

/// What is known of a submission. sbatch may take a job and print no id: under --quiet, or after a time-out.
struct SubmittedJob {
  explicit SubmittedJob(const std::filesystem::path& submission) {
    if (const auto file = submission / "submission.json"; std::filesystem::exists(file)) {
      const JsonField record = load_json(file, kSubmissionFormatVersion);
      script = record.at("script").text();
      clusters = record.at("clusters").text();
    }
    // "JOB" or "JOB;CLUSTER", among whatever a site's wrapper prints.
    for (const std::string& word : words_in_file(submission / "job.txt")) {
      const std::size_t end = word.find_first_not_of("0123456789");
      if (end == 0 || (end != std::string::npos && word[end] != ';')) continue;
      id = word.substr(0, end);
      if (end != std::string::npos) clusters = word.substr(end + 1);
    }
  }

  std::string id;
  std::string script;
  std::string clusters;
};

/// The user's waiting and running jobs. Each cluster is asked once.
class SlurmQueues {
 public:
  explicit SlurmQueues(const SweepFolder& folder) : folder_(folder) {}

  /// The job's id if it is there, else nothing. One without an id is known by its script.
  std::string find(const SubmittedJob& job) {
    if (job.id.empty() && job.script.empty()) return "";
    std::string& lines = lines_[job.clusters];
    if (lines.empty()) {
      const auto answer = ask_slurm(folder_, {"squeue", "--me", "--all", "--noheader", "--format=%F %o"}, job.clusters);
      lines = '\n' + boost::replace_all_copy(read_file(answer, kMaxJsonBytes), "\n", " \n");
    }
    const std::size_t at =
        lines.find(job.id.empty() ? boost::replace_all_copy(' ' + job.script, "\n", " \n") + ' ' : '\n' + job.id + ' ');
    if (at == std::string::npos) return "";
    const std::size_t line = lines.rfind('\n', at) + 1;
    return lines.substr(line, lines.find(' ', line) - line);
  }

 private:
  const SweepFolder& folder_;
  std::map<std::string, std::string> lines_;  ///< By cluster. Each line stands between a newline and a space.
};

std::size_t divide_rounding_up(std::size_t total, std::size_t parts) { return (total + parts - 1) / parts; }

/// The missing runs that no job of this folder, waiting or running, holds.
std::vector<Sweep::Run> not_in_slurm(const SweepFolder& folder, const Sweep& sweep, Shard shard) {
  std::filesystem::create_directory(folder.path() / "slurm");
  SlurmQueues queues(folder);
  std::set<std::string> held;
  for (const auto& submission : std::filesystem::directory_iterator(folder.path() / "slurm")) {
    if (!submission.is_directory() || queues.find(SubmittedJob(submission)).empty()) continue;
    for (std::string& identity : words_in_file(submission.path() / "runs.txt")) held.insert(std::move(identity));
  }
  // Looked for only now, so that a job that ended a moment ago is not submitted again.
  auto runs = sweep.missing(folder.path(), shard);
  std::erase_if(runs, [&](const Sweep::Run& run) { return held.contains(run.identity); });
  return runs;
}

}  // namespace

std::string submit_to_slurm(const SweepFolder& folder, const Sweep& sweep, Shard shard, const SlurmOptions& options,
                            std::optional<Seconds> timeout) {
  // Slurm is asked only while something is missing, so a finished sweep can be collected anywhere.
  if (sweep.missing(folder.path(), shard).empty()) return "";
  const auto runs = not_in_slurm(folder, sweep, shard);
  if (runs.empty()) return "";
  const std::size_t wanted = options.chunk ? divide_rounding_up(runs.size(), *options.chunk) : kUsualSlurmTasks;
  const std::string clusters = wanted_clusters(options.sbatch);
  const std::size_t tasks = std::min({wanted, runs.size(), largest_job_array(folder, clusters)});
  const auto submission = new_submission_folder(folder);

  // Runs are dealt out in turn, since neighbours in a spec tend to cost the same.
  std::string identities;
  for (std::size_t task = 0; task < tasks; ++task) {
    std::vector<RunSpec> chunk;
    for (std::size_t i = task; i < runs.size(); i += tasks) {
      chunk.push_back(sweep.run_spec(runs[i].index));
      identities += runs[i].identity + '\n';
    }
    write_file(submission / fmt::format("{}.json", task), sweep_spec_text(chunk));
  }
  write_file(submission / "runs.txt", identities);
  write_file(submission / "task.sh", kSlurmScript);
  const Json record{{"format_version", kSubmissionFormatVersion},
                    {"script", (submission / "task.sh").string()},
                    {"clusters", clusters}};
  write_file(folder.scratch() / "submission.json", to_text(record));
  std::filesystem::rename(folder.scratch() / "submission.json", submission / "submission.json");

  std::vector<std::string> command{"sbatch", "--parsable", "--job-name=egret", fmt::format("--array=0-{}", tasks - 1),
                                   "--output=" + slurm_log_pattern(submission)};
  command.insert(command.end(), options.sbatch.begin(), options.sbatch.end());
  command.insert(command.end(), {submission / "task.sh", launcher_path(), submission});
  if (timeout) command.push_back(fmt::format("--timeout={}", *timeout));
  const int status = run_slurm(submission / "job.txt", command);  // With --wait, it is that of the tasks.
  const SubmittedJob submitted(submission);
  const std::string job = submitted.id.empty() ? SlurmQueues(folder).find(submitted) : submitted.id;
  if (job.empty() && status != 0 && !std::filesystem::exists(submission / "0.log")) {
    // The specs stay, since after a time-out the job may yet appear.
    throw InputError("sbatch did not take the job, or did not say so; correct the --sbatch options, or try again");
  }
  return fmt::format("Submitted {} as {}, an array of {}. Logs go to {}\n", counted(runs.size(), "run"),
                     job.empty() ? "a job of unknown id" : "job " + job, counted(tasks, "task"), submission.string());
}

}  // namespace egret
