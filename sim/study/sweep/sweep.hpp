#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/run/result_folder.hpp"
#include "sim/run/summary_table.hpp"
#include "sim/study/sweep/common_speed.hpp"
#include "sim/study/sweep/sweep_folder.hpp"
#include "sim/study/sweep/sweep_spec.hpp"
#include "sim/world/run_spec.hpp"

namespace egret {

/// Part `index` of `count`, from 1.
struct Shard {
  std::size_t index = 1;
  std::size_t count = 1;

  /// Reads "I/N".
  static Shard parse(std::string_view text);
};

struct SweepLimits {
  int workers = available_cores();
  std::optional<Seconds> timeout{};  ///< Wall-clock time for each run.
};

/// The runs of a spec, each with its identity. Making one checks every run and writes nothing.
class Sweep {
 public:
  struct Run {
    std::size_t index;  ///< In the spec.
    std::string identity;
  };

  explicit Sweep(const std::filesystem::path& spec_file);

  const CommonSpeed& common_speed() const { return common_speed_; }
  /// The spec's run, at the sweep's reference speed.
  RunSpec run_spec(std::size_t index) const { return common_speed_.applied_to(spec_.run(index)); }
  /// One for each row of the summary. Rows may share an identity.
  const std::vector<Run>& runs() const { return runs_; }
  /// The shard's runs that the folder lacks, each identity once.
  std::vector<Run> missing(const std::filesystem::path& folder, Shard shard = {}) const;

  /// Reads each workload and platform once, in a fork, and refuses a malformed one. A file is spared if the first run
  /// that names it is in `folder` already.
  void check_files(const std::filesystem::path& folder, const SweepLimits& limits) const;
  /// The spec and every file that a run reads.
  InputFiles inputs() const;
  /// Refuses a folder in which the summary would replace an input or another's file.
  void claim(const std::filesystem::path& folder) const;
  /// Removes the summary, the report and the plots, which are another spec's while this one has runs to come.
  void withdraw_summary(const SweepFolder& folder) const;
  void execute(const SweepFolder& folder, const std::vector<Run>& runs, const SweepLimits& limits,
               const std::function<void(const TaskEnd&)>& listener) const;
  /// Puts summary.csv and sweep.json in the place of an earlier summary and its report, if every run has finished or
  /// failed.
  std::optional<SummaryTable> collect(const SweepFolder& folder) const;
  /// A notice for each setting that no run of a collected table read.
  std::vector<std::string> unread_notices(const SweepFolder& folder, const SummaryTable& table) const;

 private:
  struct FirstUse {
    bool is_platform;  ///< Or the run's workload.
    Run run;
  };

  Replacement summary_replacement(const std::filesystem::path& folder) const;

  std::filesystem::path spec_file_;
  SweepSpec spec_;
  CommonSpeed common_speed_;
  std::set<std::pair<std::string, std::string>> files_;  ///< Each with its role, as input_files() gives them.
  std::vector<Run> runs_;
  std::vector<FirstUse> first_uses_;
};

struct SlurmOptions {
  std::optional<std::size_t> chunk{};  ///< Runs in each task. More, if the array would be larger than Slurm allows.
  std::vector<std::string> sbatch{};   ///< Passed on after Egret's own, which they override.
};

/// Submits the shard's missing runs as one job array, but for those that a job of this folder holds. Returns a line for
/// the user, if there were any. The nodes must see this program, the inputs and the folder at the same paths.
std::string submit_to_slurm(const SweepFolder& folder, const Sweep& sweep, Shard shard, const SlurmOptions& options,
                            std::optional<Seconds> timeout);

struct Comparison {
  SummaryTable table;
  std::vector<std::string> notices;  ///< Each once.
  bool is_written = true;            ///< False if a run failed, and an earlier result stays.
};

/// Runs `shared` under each entry, a policy's name with any ":KEY=VALUE" of its own, into a folder of that name. Bad
/// input leaves nothing behind. A run that cannot finish is a failed row, and the others go on; but such a
/// comparison does not replace finished runs.
Comparison compare(const RunSpec& shared, const std::vector<std::string>& entries, const std::filesystem::path& out,
                   int workers, const ProgressListener& progress);

/// The headline metrics of a comparison for a terminal, with the jobs that the runs lost if they differ in those.
std::string comparison_text(const SummaryTable& table);

}  // namespace egret
