#pragma once

#include <tsl/robin_map.h>

#include <future>
#include <map>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/text/cells.hpp"
#include "sim/text/slurm_values.hpp"
#include "sim/workload/builder.hpp"

/// What sacct's columns say of a job's shape.
namespace egret::sacct {

struct Gpus {
  int count = 0;
  std::string_view type{};
  bool has_several_types = false;  ///< It then has no `type`.
};

/// From trackable resources such as "cpu=8,gres/gpu=2,gres/gpu:a100=2". Nothing if a count cannot be read.
std::optional<Gpus> parse_gpus(std::string_view resources);

/// From generic resources as Slurm before 20.11 lists them: "gpu", "gpu:2" or "gpu:a100:2,mic:1".
std::optional<Gpus> parse_generic_gpus(std::string_view resources);

/// JobShape::features, from "a&b" or "a|b". Nothing for what they cannot say: brackets, counts, or both operators.
std::optional<std::vector<std::string>> parse_constraints(std::string_view text);

/// Whether the command asks for whole nodes. --exclusive=user and its like still share them.
bool asks_for_exclusive_use(std::string_view submit_line);

/// The 2 of an id such as "7_[3-9%2]", or of --array=0-9%2 in the command. 0 if neither has one.
int array_throttle(std::string_view id, std::string_view submit_line);

}  // namespace egret::sacct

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

/// Hands records to a log in their order, on a second thread, while the reader parses the next ones. The reader leaves
/// the log alone until finish().
class RecordBatches {
 public:
  explicit RecordBatches(AccountingLog& log) : log_(log) {}

  /// `parse` makes a record, or nothing, of a copy of the row that lives long enough. It may throw a BadLine.
  template <class Parse>
  void add(std::uint32_t line, std::string_view row, Parse parse) {
    char* const copy = static_cast<char*>(open_->text.allocate(row.size(), 1));
    try {
      if (const auto record = parse(std::string_view(copy, row.copy(copy, row.size()))))
        open_->rows.emplace_back(line, *record);
    } catch (const BadLine& problem) {
      open_->rows.emplace_back(line, problem);
    }
    if (open_->rows.size() == kRowsInBatch) hand_over(std::launch::async);
  }

  void finish() {
    hand_over(std::launch::deferred);
    adding_.get();
  }

 private:
  static constexpr std::size_t kRowsInBatch = 4096;
  struct Batch {
    std::pmr::monotonic_buffer_resource text;
    std::vector<std::pair<std::uint32_t, std::variant<AccountingRecord, BadLine>>> rows;
  };

  void hand_over(std::launch how) {
    if (adding_.valid()) adding_.get();
    std::swap(open_, closed_);
    open_->rows.clear();
    open_->text.release();
    adding_ = std::async(how, [this] {
      for (const auto& row : closed_->rows) {
        log_.builder().read_record(row.first, [&] {
          if (const auto* problem = std::get_if<BadLine>(&row.second)) throw *problem;
          log_.add(std::get<AccountingRecord>(row.second));
        });
      }
    });
  }

  AccountingLog& log_;
  std::unique_ptr<Batch> open_ = std::make_unique<Batch>();
  std::unique_ptr<Batch> closed_ = std::make_unique<Batch>();
  std::future<void> adding_;  ///< Last, so that its thread has ended before the batches go.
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

}  // namespace egret
