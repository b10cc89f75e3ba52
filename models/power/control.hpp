#pragma once

#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include "models/power/meter.hpp"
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

/// Each node's power state, as a policy sets it. A job goes at the pace of its slowest node.
class Speeds {
 public:
  Speeds(Replay& replay, Meter& meter);

  /// 0 is the class's own speed, and 1 the first of NodeClass::slower_states.
  int state(NodeId node) const { return states_[node]; }
  void set_state(NodeId node, int state);
  void on_start(const RunningJob& job);

 private:
  Replay& replay_;
  const Cluster& cluster_;
  Meter& meter_;
  std::vector<int> states_;
};

/// Slows all running jobs alike, and no more than keeps the cluster within a cap.
class Throttle {
 public:
  Throttle(Replay& replay, Meter& meter);

  /// The cap must be above the idle power.
  void keep_within(double cap);

 private:
  Replay& replay_;
  const Cluster& cluster_;
  Meter& meter_;
  std::vector<double> bends_;  ///< The rates below 1 of all states, highest first, and 0.
  double rate_ = 1;
};

struct Rules {
  std::vector<Seconds> sleep_after{};  ///< By class. kNever: only a policy puts its nodes to sleep.
  std::optional<Series> cap{};         ///< Watts.
  bool slows_jobs = false;             ///< To keep the cap, in place of holding them.
  bool is_switched = false;            ///< The policy may switch nodes.
  bool are_nodes_whole = false;        ///< No two jobs share a node.
  bool are_idle_nodes_needed = false;  ///< They look for jobs' cores, so the cap cannot count on their sleep.

  bool has_sleep() const { return std::ranges::min(sleep_after) < kNever; }
};

/// The cluster's power management. A job that has its cores first gets its share of the cap, and then its nodes wake.
class Control final : public Launcher {
 public:
  /// `meter` may be null if there is no cap.
  Control(Replay& replay, Meter* meter, const Rules& rules);

  /// Null if nodes never sleep.
  Sleep* sleep() { return sleep_ ? &*sleep_ : nullptr; }
  /// Null unless the policy may set them.
  Speeds* speeds() { return speeds_ ? &*speeds_ : nullptr; }
  /// kNever if there is none.
  double cap_now() const { return watts_ ? watts_->at(replay_.now()) : kNever; }

  bool admit(JobRequest& job) override;
  void on_promise(const RunningJob& job) override;
  Seconds prepare(const RunningJob& job) override;
  void on_launch(const RunningJob& job) override;
  void release(const RunningJob& job) override;
  void on_settled() override;
  std::optional<WaitReason> why_waiting(const JobRequest& job) const override;
  void on_node_change(NodeId node, bool up) override;
  void report(Outcome& outcome) override;
  bool amends_jobs() const override { return false; }

 private:
  Replay& replay_;
  std::optional<Series> watts_;
  std::optional<Sleep> sleep_;
  std::optional<Speeds> speeds_;
  std::optional<Cap> cap_;
  std::optional<Throttle> throttle_;
};

}  // namespace egret::power
