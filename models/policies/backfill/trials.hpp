#pragma once

#include <deque>
#include <optional>
#include <set>
#include <vector>

#include "models/policies/backfill/cohort_tree.hpp"

namespace egret {

/// The trial runs under way, and what the earlier ones have shown.
class Trials {
 public:
  struct Tried {
    const RunningJob* job = nullptr;
    Cohort cohort;  ///< Of this job alone, with its place in the queue.
    Demand demand;
    Seconds end = kNever;
    RankedJob rank;  ///< For the policy's use.
  };

  Trials(const Cluster& cluster, Seconds plain_length) : cluster_(cluster), plain_length_(plain_length) {}

  /// The longest trial that the job has outlasted, or 0.
  Seconds survived(const JobRequest& job) const { return job.id < survived_.size() ? survived_[job.id] : 0; }
  /// By the predictor if it chooses trials. The plain rule gives each job one, as if it had asked for that long.
  Forecast forecast(Predictor* predictor, const JobRequest& job, Seconds now, Seconds survived) const;

  /// `form` is the job's cohort, on trial.
  void begin(const RunningJob& job, const Cohort& form);
  void on_delayed_start(const RunningJob& job);
  /// The job has left its cores. Returns its place in the queue if it was on trial.
  std::optional<Ticket> drop(const RunningJob& job);

  Seconds next_end() const { return ends_.empty() ? kNever : ends_.begin()->first; }
  /// Their jobs still run. Each stays valid until its job begins another trial or leaves its cores.
  std::vector<Tried*>& end_those_due(Seconds now);

 private:
  Tried* find(const RunningJob& job);
  void time(Tried& tried);

  const Cluster& cluster_;
  Seconds plain_length_;
  std::vector<Seconds> survived_;                   ///< By job.
  std::deque<Tried> running_;                       ///< By slot.
  std::set<std::pair<Seconds, std::size_t>> ends_;  ///< With their slots.
  std::vector<Tried*> due_;
};

}  // namespace egret
