#pragma once

#include <tsl/robin_map.h>

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"
#include "sim/text/cells.hpp"
#include "sim/text/slurm_values.hpp"
#include "sim/workload/accounting/dependencies.hpp"
#include "sim/workload/accounting/local_times.hpp"
#include "sim/workload/accounting/submit_line.hpp"
#include "sim/workload/builder.hpp"

namespace egret {

/// What became of an attempt to run a job.
enum class Fate { kUnknown, kEnded, kCancelled, kRequeued, kPreempted, kNeverStarted, kStillRunning };

/// From Slurm's names of states, long or short. Any other word is a job that has ended.
Fate fate_of(std::string_view state);

/// One attempt to run a job, as a batch system's accounting gives it. Texts are empty where they are unknown.
struct AccountingRecord {
  struct Gpus {
    int count = 0;
    std::string_view type{};
    bool has_several_types = false;  ///< It then has no `type`.
  };

  struct Resources {
    std::optional<int> cores{};
    std::optional<int> nodes{};
    std::optional<sacct::Memory> memory{};
    std::optional<Gpus> gpus{};
    bool gpus_are_per_node = false;
    std::vector<Counted> others{};  ///< For the whole job. GPUs are among them if it has several types.
  };

  std::string_view id;  ///< "7_3" and "7[3]" are tasks of an array, and "7+1" is part of a heterogeneous job.
  std::uint32_t line = 0;
  Fate fate = Fate::kUnknown;
  std::optional<Seconds> submit{};
  std::optional<Seconds> eligible{};
  std::optional<Seconds> start{};
  std::optional<Seconds> end{};
  std::optional<Seconds> run_time{};  ///< Without it, the time from start to end, less `suspended`.
  std::optional<Seconds> limit{};
  Seconds suspended = 0;
  Resources requested{};
  Resources allocated{};
  double used_memory = 0;  ///< Bytes, in all.
  bool exclusive = false;
  int array_throttle = 0;  ///< 0: none, or only its command gives one.
  std::string_view cluster{};
  std::string_view user{};
  std::string_view name{};
  std::string_view partition{};
  std::string_view account{};
  std::string_view qos{};
  std::string_view reservation{};
  std::string_view constraints{};
  std::string_view node_list{};
  std::string_view command{};     ///< That submitted it.
  std::optional<Seconds> wait{};  ///< In place of `start`.
  bool has_local_dates = false;   ///< Its times are what a local clock read.
  bool is_unlimited = false;      ///< It says so in place of a limit.
  std::vector<Slices> slices{};   ///< If its nodes differ.
};

/// Applies the rules that sacct, PBS and mapped tables share, and then those of all logs.
class AccountingLog {
 public:
  /// `cluster` is the one to take if the log has several, unless `workload.cluster` names another.
  AccountingLog(std::string file, std::string format, const Settings& settings, std::string_view cluster = {});

  WorkloadBuilder& builder() { return builder_; }
  /// May throw a BadLine, before anything is kept.
  void add(const AccountingRecord& record);
  Workload finish();

 private:
  /// What is known of a job beside its request.
  struct Attempt {
    KeptTimes times;
    std::uint32_t cluster;
    bool may_be_requeued;
    bool is_unfinished;
    bool has_local_dates;
  };
  struct ClusterSeen {
    std::string name;
    Seconds first_start = kNever;  ///< Of any record, even one that is skipped.
  };

  /// A table may give the tasks of an array one id.
  bool has_unique_ids() const { return builder_.so_far().format != "table"; }
  std::uint32_t cluster_of(const AccountingRecord& record);
  std::optional<std::string_view> reason_to_skip(const AccountingRecord& record, const LogRecord& job,
                                                 const RecordTimes& times);
  void give_resources(const AccountingRecord& record, const SubmitOptions& options, LogRecord& job);

  // Once all is read.
  std::uint32_t choose_cluster() const;
  void drop_jobs(std::uint32_t cluster);
  void follow_clock_changes();
  void link_attempts();
  void link_groups();

  std::string file_;
  const Settings& settings_;
  WorkloadBuilder builder_;
  std::string wanted_cluster_;
  bool is_cluster_given_ = false;
  LocalTimes local_times_;
  std::vector<ClusterSeen> clusters_;
  std::deque<Attempt> attempts_;                    ///< By JobId.
  tsl::robin_map<std::size_t, JobId> by_identity_;  ///< By a hash of what two dumps of one attempt share.
  std::map<std::pair<std::uint32_t, std::string>, int> throttles_;  ///< By the cluster and the array's id.
  std::vector<AskedDependencies> dependencies_;
  std::vector<std::uint32_t> preempted_lines_;
};

/// parse(text), or nothing for a field that is unset. Text that it cannot read is a BadLine that shows the `spelling`.
template <class Parser>
auto field_value(std::string_view field, std::string_view text, Parser parse, std::string_view spelling) {
  if (sacct::is_unset(text)) return decltype(parse(text))();
  if (const auto parsed = parse(text)) return parsed;
  throw BadLine("{}: cannot read {}; write it as {}", field, quote(text), spelling);
}

/// Of cores, nodes or GPUs. 0 for a field that is unset. A plain int, since copying an optional one stalls the
/// processor.
inline int count_or_zero(std::string_view field, std::string_view text) {
  if (sacct::is_unset(text)) return 0;
  const double count = sacct::parse_count(text).value_or(-1);
  if (count >= 0 && count <= kMaxJobCores) return static_cast<int>(count);
  throw BadLine("{}: cannot read {}; write it as a whole number up to 1e8", field, quote(text));
}

/// The same, but nothing for 0.
inline std::optional<int> field_count(std::string_view field, std::string_view text) {
  const int count = count_or_zero(field, text);
  return count > 0 ? std::optional(count) : std::nullopt;
}

/// "1.400", where a spreadsheet of some regions means 1400.
inline bool may_be_thousands(std::string_view text) {
  return text.size() > 4 && text.size() < 8 && text[text.size() - 4] == '.' && text.front() != '0';
}

/// An export holds the jobs that ended after it began, so it starts with a thin tail of jobs from before. This finds
/// Workload::export_start, and lets those jobs run or wait then as they did in the log. Either time is kNever if
/// unknown.
void close_lead_in(Workload& workload, Seconds first_start, Seconds first_end, const Settings& settings);

/// How many jobs are submitted before `time`.
std::size_t jobs_before(const Workload& workload, Seconds time);

/// How many jobs are from before the export began. They come first.
std::size_t carried_in(const Workload& workload);

/// Applies `workload.preempted`. `site_preempts` is asked only if that is unset and the log has a preempted attempt.
void settle_preempted_attempts(Workload& workload, const Settings& settings,
                               const std::function<bool()>& site_preempts);

}  // namespace egret
