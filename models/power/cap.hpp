#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "models/power/sleep.hpp"

namespace egret::power {

inline constexpr std::string_view kTooMuchPower = "needs more power than power.cap leaves";

/// Keeps a cap by holding jobs. It gives the machine its PowerBudget, and holds each job's claim.
///
/// A policy that asks the budget never has a job wait here. Any other's jobs do, on their cores and in turn.
class Cap {
 public:
  /// `sheds` says of each class whether its idle nodes count as asleep, and are put to sleep when the cap needs it. Its
  /// nodes must hold one job at a time. `sleep` may be null. A cap that idle nodes pass is an InputError.
  Cap(Replay& replay, Meter& meter, Sleep* sleep, Series watts, std::vector<bool> sheds);

  /// Keeps the job off the classes on which it could never run. False if that is all of them.
  bool narrow(JobRequest& job) const;
  /// Holds the job's claim from now on, if it fits.
  bool try_to_hold(const RunningJob& job);
  void make_wait(const RunningJob& job);
  bool makes_wait(JobId job) const {
    return std::ranges::any_of(waiting_, [&](const RunningJob* one) { return one->request->id == job; });
  }
  void release(const RunningJob& job);
  void on_settled();

 private:
  PowerClaim claim_of(const RunningJob& job) const;
  void stop_overdue_jobs();
  void launch_waiting_jobs();

  Replay& replay_;
  const Cluster& cluster_;
  Meter& meter_;
  Sleep* sleep_;
  Series watts_;
  std::vector<bool> sheds_;
  PowerBudget& budget_;
  Seconds next_step_;
  std::vector<Seconds> held_until_;  ///< By slot. kNever: it holds no claim.
  std::deque<const RunningJob*> waiting_;
};

}  // namespace egret::power
