#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>

#include "models/core/job.hpp"

namespace egret {

/// A weight for each kind of resource that Slurm tracks.
struct TresWeights {
  double core = 0;
  double megabyte = 0;
  double node = 0;
  double gpu = 0;
  std::map<std::string, double, std::less<>> typed_gpu{};  ///< By type, on top of `gpu`.
};

/// The settings of Slurm's scheduler, with Slurm's defaults. A count of 0 is no limit.
struct SchedulerConfig {
  enum class PreemptMode { kOff, kRequeue, kCancel, kSuspend };
  enum class PreemptType { kNone, kByPartition, kByQos };
  enum class Reset { kNone, kNow, kDaily, kWeekly, kMonthly, kQuarterly, kYearly };

  struct Main {
    Seconds batch_delay = 3;  ///< The least time between the passes that submissions cause.
    bool defers = false;      ///< An end waits for that too.
    Seconds interval = 60;    ///< Of the passes over the whole queue. Below 0: there are no main passes at all.
    int depth = 100;          ///< Of the other passes.
    int partition_depth = 0;
    bool stops_at_limits = false;  ///< A job that an association's limit holds closes its partition.
  };

  struct Backfill {
    bool is_on = true;
    Seconds interval = 30;
    Seconds window = 86'400;
    Seconds resolution = 60;
    Seconds window_step = 0;  ///< By which the groups of ends widen. 0: they double.
    int most_tested = 500;
    int most_per_user = 0;
    int most_per_partition = 0;
    int most_per_user_and_partition = 0;
    int most_per_association = 0;
    int most_started = 0;
    int most_reserved_per_array = 20;  ///< The first task always is.
    int most_reserved_per_partition = 0;
    int table_size = 0;  ///< 0: `most_tested`.
    // Without these, a blocked job keeps no other waiting, in either scheduler.
    Seconds least_age_to_reserve = 0;
    std::int64_t least_priority_to_reserve = 0;
  };

  struct Priority {
    bool is_multifactor = true;
    Seconds period = 300;
    Seconds half_life = 7 * 86'400;  ///< 0: usage does not decay.
    Seconds max_age = 7 * 86'400;
    Reset usage_reset = Reset::kNone;
    Seconds date_of_zero = 0;  ///< When the replay's clock read 0, in seconds since 1970.
    bool is_classic = false;   ///< Its fair share is, and not Fair Tree.
    double dampening = 1;      ///< Of the classic one.
    double age_weight = 0;
    double association_weight = 0;
    double fair_share_weight = 0;
    double size_weight = 0;
    double partition_weight = 0;
    double qos_weight = 0;
    TresWeights tres_weights{};
    bool favours_small = false;
    bool size_is_per_minute = false;
    bool ages_from_submission = false;
    bool normalizes_association = true;
    bool normalizes_partition = true;
    bool normalizes_qos = true;
    bool normalizes_tres = true;
    bool bills_largest = false;                                 ///< Of a job's weighted resources, not their sum.
    std::map<std::string, TresWeights, std::less<>> billing{};  ///< By partition. Elsewhere, cores are billed.
  };

  struct Preemption {
    PreemptType type = PreemptType::kNone;
    PreemptMode mode = PreemptMode::kOff;
    std::map<std::string, PreemptMode, std::less<>> modes{};  ///< Of the partitions or QOS that have their own.
    bool can_requeue = true;
    Seconds requeue_delay = 120;  ///< Until the credential of a job's last attempt has expired.
    Seconds exempt_time = 0;
    int reorders = 1;
    bool keeps_order = false;
    bool youngest_first = false;

    bool can_suspend() const {
      const auto suspends = [](const auto& own) { return own.second == PreemptMode::kSuspend; };
      return type != PreemptType::kNone && (mode == PreemptMode::kSuspend || std::ranges::any_of(modes, suspends));
    }
  };

  bool selects_whole_nodes = false;  ///< select/linear.
  Main main{};
  Backfill backfill{};
  Priority priority{};
  Preemption preemption{};
};

}  // namespace egret
