#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "models/power/meter.hpp"
#include "models/power/sleep.hpp"

namespace egret::power {

class Cap;
class Throttle;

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
  ~Control() override;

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
  Seconds lend(std::span<const CoreRange> cores, std::span<const CoreRange> before) override;
  bool allows(const JobRequest& job) override;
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
  std::unique_ptr<Cap> cap_;
  std::unique_ptr<Throttle> throttle_;
};

}  // namespace egret::power
