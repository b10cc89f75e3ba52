#pragma once

#include <tsl/robin_map.h>

#include <map>
#include <string>

#include "sim/workload/builder.hpp"
#include "sim/workload/sacct_shape.hpp"
#include "sim/workload/sacct_values.hpp"

namespace egret {

/// What became of an attempt to run a job.
enum class Fate { kUnknown, kEnded, kCancelled, kRequeued, kPreempted, kNeverStarted, kStillRunning };

/// From Slurm's names of states, long or short. Any other word is a job that has ended.
Fate fate_of(std::string_view state);

/// One attempt to run a job, as a batch system's accounting gives it. Texts are empty where they are unknown.
struct AccountingRecord {
  struct Resources {
    std::optional<int> cores{};
    std::optional<int> nodes{};
    std::optional<sacct::Memory> memory{};
    std::optional<sacct::Gpus> gpus{};
    bool gpus_are_per_node = false;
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
  int array_throttle = 0;  ///< 0: this record does not give one.
  std::string_view cluster{};
  std::string_view user{};
  std::string_view name{};
  std::string_view partition{};
  std::string_view account{};
  std::string_view qos{};
  std::string_view reservation{};
  std::string_view constraints{};
  std::string_view node_list{};
};

/// Applies the rules that sacct, PBS and mapped tables share, and then those of all logs.
class AccountingLog {
 public:
  AccountingLog(std::string file, std::string format, const Settings& settings);

  WorkloadBuilder& builder() { return builder_; }
  /// May throw a BadLine, before anything is kept.
  void add(const AccountingRecord& record);
  Workload finish();

 private:
  /// What links a job to its other attempts.
  struct Attempt {
    std::size_t cluster;  ///< A hash of its name.
    Seconds submit;
    Seconds end;  ///< kNever if the log does not say.
    bool may_be_requeued;
  };

  /// A table may give the tasks of an array one id.
  bool has_unique_ids() const { return builder_.so_far().format != "table"; }
  std::optional<std::string_view> reason_to_skip(const AccountingRecord& record, const LogRecord& job);
  void give_resources(const AccountingRecord& record, LogRecord& job);
  void link_attempts();
  void link_groups();

  const Settings& settings_;
  WorkloadBuilder builder_;
  std::vector<Attempt> attempts_;                      ///< By JobId.
  tsl::robin_map<std::size_t, JobId> by_identity_;     ///< By a hash of what two dumps of one attempt share.
  std::map<std::string, int, std::less<>> throttles_;  ///< By the array's id.
  std::map<std::pair<std::string, Seconds>, std::vector<JobId>> parts_;  ///< By the whole job's id and submission.
  std::vector<Hold> holds_;
  std::vector<std::uint32_t> preempted_lines_;
  Seconds first_start_ = kNever;  ///< Of any record, even one that is skipped.
  Seconds first_end_ = kNever;
};

}  // namespace egret
