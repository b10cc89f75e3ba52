#pragma once

#include <functional>
#include <list>

#include "models/policies/site/occupancy.hpp"

namespace egret::slurm {

/// The jobs that the site has suspended. Each keeps its memory and GPUs. Its cores are set aside for it as they come
/// free, unless it lends them to a job that may preempt it, and it goes on when it has them all.
class Suspensions {
 public:
  struct Suspended {
    std::unique_ptr<StartedJob> job;  ///< It lends its cores to `leaves_for`, unless that is null.
    const JobRequest* as_run;
    Allocation place;
    std::vector<int> cores_kept{};  ///< For each node of that.
  };

  /// Is given a job that can go on, with all of its room free, or that has lost a node.
  using Release = std::function<void(Suspended job, bool can_go_on)>;

  bool empty() const { return jobs_.empty(); }
  bool has(JobId job) const {
    return std::ranges::any_of(jobs_, [&](const Suspended& one) { return one.as_run->id == job; });
  }

  /// The job has just left its cores.
  void add(Suspended job, Dispatcher& dispatcher);
  /// Frees the cores of the jobs that pass the test. False if there were none.
  bool lend(const JobRequest& borrower, const std::function<bool(const Candidate&)>& test, Dispatcher& dispatcher);
  /// Ends the loans to this job, or with null to all, and sets aside what they left unused.
  void take_back(const JobRequest* borrower, Dispatcher& dispatcher);
  /// The highest tier first, and within it the last to be suspended.
  void resume(Dispatcher& dispatcher, const Release& release);

 private:
  static void set_aside_memory(const Suspended& job, int sign, Dispatcher& dispatcher);
  static void keep_free_cores(Suspended& job, Dispatcher& dispatcher);
  static bool free_kept_cores(Suspended& job, Dispatcher& dispatcher);

  std::list<Suspended> jobs_;  ///< In that order.
};

}  // namespace egret::slurm
