#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "models/core/error.hpp"
#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"
#include "sim/text/text_input.hpp"

namespace egret {

/// Gives each distinct name one entry in a NameTable.
class NameIndex {
 public:
  /// `table` is the same at every call, and only this adds to it.
  NameId intern(std::string_view name, NameTable& table) {
    NameId& recent = recent_[slot_of(name)];
    if (recent >= table.size() || table[recent] != name) {
      const auto [entry, is_new] = ids_.try_emplace(std::string(name));
      if (is_new) entry->second = table.add(name);
      recent = entry->second;
    }
    return recent;
  }

 private:
  static constexpr std::size_t kSlots = 4096;

  /// Numbers up to kSlots, which is how SWF names things, get a slot each.
  static std::size_t slot_of(std::string_view name) {
    std::size_t slot = 0;
    for (const unsigned char letter : name) slot = 10 * slot + letter - '0';
    return slot % kSlots;
  }

  std::unordered_map<std::string, NameId> ids_;
  std::array<NameId, kSlots> recent_{};  ///< Spares nearly every look-up in `ids_`.
};

inline constexpr std::size_t kMaxJobs = 100'000'000;
inline constexpr int kMaxJobCores = 100'000'000;
inline constexpr Seconds kMaxLogSeconds = 1e12;
inline constexpr double kMaxJobBytes = 1e18;

/// Caps memory per core far above any node's, so that a job's total cannot overflow.
inline Bytes bounded_memory(double per_core, int cores) {
  return static_cast<Bytes>(std::min(per_core, kMaxJobBytes / cores));
}

/// A job as a log gives it, before any rule is applied.
struct LogRecord {
  std::string_view name;
  std::uint32_t line = 0;
  std::optional<Seconds> submit{};
  std::optional<Seconds> run_time{};
  std::optional<Seconds> limit{};
  std::optional<int> requested_cores{};
  std::optional<int> allocated_cores{};
  double memory_per_core = 0;  ///< Bytes. 0: unknown.
  double used_memory_per_core = 0;
  std::string_view user{};  ///< This and the next three are empty when unknown.
  std::string_view executable{};
  std::string_view queue{};
  std::string_view partition{};
  const JobShape* shape = nullptr;  ///< From the shapes of WorkloadBuilder::so_far().
  std::optional<Seconds> start{};   ///< This and the next are what the logged machine's scheduler did.
  std::string_view node_list{};
};

/// Applies the rules that all log formats share: what is skipped, what is repaired, and the order of jobs.
class WorkloadBuilder {
 public:
  WorkloadBuilder(std::string file, std::string format, const Settings& settings);

  /// Calls `read` for each line. A BadLine that it throws ends the reading, or is counted if the user asked for that.
  void read_lines(TextInput& input, const std::function<void(std::string_view)>& read);
  /// The same for one record, which begins on this line.
  template <class Read>
  void read_record(std::uint32_t line, Read read) {
    try {
      read();
    } catch (const BadLine& problem) {
      refuse_or_skip(line, problem);
    }
  }

  bool prefers_allocated() const { return prefer_allocated_; }
  const std::string& memory_unit() const { return memory_unit_; }
  bool kills_overruns() const { return kill_overruns_; }
  /// The processors that the record's job gets.
  std::optional<int> cores_of(const LogRecord& record) const;
  std::optional<std::string_view> reason_to_skip(const LogRecord& record) const;
  /// False if the record is skipped.
  bool add(const LogRecord& record);
  void skip(std::string_view name, std::uint32_t line, std::string_view reason);
  void count_repair(const std::string& repair) { ++workload_.repairs[repair]; }
  void add_notice(std::string notice) { workload_.notices.push_back(std::move(notice)); }

  /// What has been added and skipped so far, in the file's order. A reader adds shapes and links to it.
  Workload& so_far() { return workload_; }
  const Workload& so_far() const { return workload_; }

  /// `processors` is the logged machine's size, if the file gives it.
  Workload finish(std::optional<int> processors);

 private:
  void refuse_or_skip(std::uint32_t line, const BadLine& problem);
  void keep_recorded_run(const LogRecord& record);
  Seconds limit_of(const LogRecord& record);
  void rename_duplicates();

  std::string file_;
  bool prefer_allocated_ = false;
  std::string memory_unit_;
  bool kill_overruns_;
  bool skip_bad_lines_ = false;
  std::vector<std::string> queues_;
  std::vector<std::string> partitions_;

  Workload workload_;
  NameIndex user_index_;
  NameIndex executable_index_;
  NameIndex queue_index_;
  std::int64_t missing_requests_ = 0;
  bool is_accounting_ = false;
};

}  // namespace egret
