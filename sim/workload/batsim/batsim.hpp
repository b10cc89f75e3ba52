#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/core/cluster.hpp"
#include "models/core/job.hpp"
#include "models/core/json.hpp"
#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// What a job of a Batsim workload does. Each of its cores is a rank.
struct TaskProfile {
  enum class Kind { kDelay, kMatrix, kHomogeneous, kStorage, kStaging, kSequence };
  /// Whether an amount is each rank's or pair's own, or is divided by the number of ranks or of pairs.
  enum class Spread { kEach, kOverRanks, kOverPairs };

  Kind kind = Kind::kDelay;
  Spread spread = Spread::kEach;
  Seconds delay = 0;
  std::vector<double> flops{};  ///< By rank, or one for all.
  /// From rank to rank, row by row; or one for all pairs; or those read and written; or those staged.
  std::vector<double> bytes{};
  std::string storage{};      ///< That is read and written, or that data is staged from.
  std::string destination{};  ///< Of staged data.
  std::vector<const TaskProfile*> parts{};
  std::int64_t repeat = 1;
  bool fails = false;  ///< It returns an error. A sequence has no parts after the first that does.
  double steps = 1;    ///< That it comes to, through all of its parts.

  bool is_plain_delay() const { return kind == Kind::kDelay && !fails; }
  double rank_share(int ranks) const { return spread == Spread::kEach ? 1 : 1.0 / ranks; }
  double pair_share(int ranks) const {
    return spread == Spread::kOverPairs && ranks > 1 ? rank_share(ranks) / (ranks - 1) : rank_share(ranks);
  }
};

struct TaskProfiles {
  struct Use {
    const TaskProfile* profile;
    int ranks;
    std::optional<Seconds> walltime;  ///< At which it is killed.
  };

  std::map<std::string, TaskProfile> by_name;  ///< Those that any job uses.
  std::vector<Use> by_position;                ///< By Job::line, less 1.
};

/// Reads a Batsim workload.
Workload read_batsim(const JsonField& root, const std::string& file, const Settings& settings);

/// Gives each parallel task an estimate of the time that it takes alone on the slowest nodes, for the offered load, the
/// oracle and a missing walltime.
void time_parallel_work(Workload& workload, const Cluster& cluster);

}  // namespace egret
