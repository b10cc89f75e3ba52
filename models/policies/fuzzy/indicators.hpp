#pragma once

#include <array>
#include <boost/container_hash/hash.hpp>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "models/fuzzy/evaluation_model.hpp"
#include "models/policies/predictor.hpp"

namespace egret {

/// Puts a duration on [0, 1], logarithmically: 10 s is 0.17, an hour 0.59, and a million seconds or more 1.
double to_time_scale(Seconds duration);
Seconds from_time_scale(double value);

/// What a log tells of a job before it runs: its request, and the finished and running jobs of several kinds of kin.
/// Each indicator lies in [0, 1], and one with no evidence is unknown. README.md defines them.
class Indicators {
 public:
  static const std::vector<std::string>& names();

  /// Measures only what the model uses. Without `machine`, each job's pool is the whole cluster.
  Indicators(const Cluster& cluster, const fuzzy::EvaluationModel& model, const Machine* machine = nullptr);

  /// In the order of names(). Valid until the next call.
  std::span<const fuzzy::Interval> measure(const JobRequest& job, Seconds now);
  /// The memory per core that the user's last job used, else the requested one.
  std::optional<Bytes> usual_memory(const JobRequest& job) const;

  void on_start(const RunningJob& job);
  void on_finish(const RunningJob& job, const Ending& ending, Seconds now);

 private:
  /// A twin has the job's user, request and size. A sibling has its user and request, a namesake its user and
  /// executable.
  enum Kin { kUser, kTwin, kSibling, kExecutable, kNamesake, kAccount, kPartition, kKinCount };

  struct History {
    int finished = 0;
    double last = 0;  ///< Run times on the time scale.
    double second_last = 0;
    double mean = 0;  ///< These four are moving averages.
    double share = 0;
    double recent_urgency = 0;
    double urgency = 0;
    Seconds last_finish = 0;
    std::vector<std::pair<Seconds, int>> starts;  ///< Of the running jobs, ascending, with how many began then.
  };
  using Family = std::array<History*, kKinCount>;  ///< Null where the kin is unknown, or of no use to the model.
  struct Started {
    Seconds time = 0;
    Family histories{};
  };
  using Key = std::tuple<int, std::int64_t, std::int64_t, Seconds>;  ///< Kin, owner, cores or executable, request.

  /// What does not change while a job waits.
  struct Known {
    JobRequest job{.cores = 0};
    Family family{};
    double request = 0;
    double width = 0;
  };

  History* history_of(const JobRequest& job, Kin kin);
  const Known& known_of(const JobRequest& job);
  void measure_kin(const History& history, const JobRequest& job, Seconds now, std::size_t first);

  Pools whole_machine_;
  const Machine* machine_;
  std::vector<char> is_used_;  ///< By indicator.
  std::vector<Kin> used_kin_;
  std::unordered_map<std::string, NameId> accounts_;
  std::unordered_map<Key, History, boost::hash<Key>> histories_;
  std::vector<Known> recent_;  ///< By a hash: a job is measured many times, and most are like an earlier one.
  std::vector<std::optional<Bytes>> last_memory_;  ///< By user.
  std::vector<Started> started_;                   ///< By slot.
  std::vector<fuzzy::Interval> values_;
};

}  // namespace egret
