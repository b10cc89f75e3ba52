#include "models/power/control.hpp"

namespace egret::power {
namespace {

void check_room_to_slow(const Cluster& cluster, const Series& cap) {
  double idle = 0;
  for (const NodeClass& nodes : cluster.classes()) idle += nodes.count * nodes.idle_watts;
  const double lowest = std::ranges::min(cap.steps(), {}, &Series::Step::value).value;
  if (lowest > idle) return;
  throw InputError("power.cap: slowing jobs cannot keep {} W, since idle nodes draw {} W; raise it", lowest, idle);
}

}  // namespace

Control::Control(Replay& replay, Meter* meter, const Rules& rules) : replay_(replay), watts_(rules.cap) {
  const Cluster& cluster = replay.machine().cluster();
  if (rules.has_sleep() || (rules.is_switched && !rules.are_idle_nodes_needed))
    sleep_.emplace(replay, meter, rules.sleep_after);
  if (rules.has_sleep()) replay.allow_for_waking();
  if (rules.is_switched && meter != nullptr && !rules.slows_jobs) {
    speeds_.emplace(replay, *meter);
    const auto reset_speed = [this](NodeId node, bool is_awake) {
      if (!is_awake) speeds_->set_state(node, 0);
    };
    if (sleep_) sleep_->listen(reset_speed);
  }
  if (!rules.cap) return;
  meter->set_cap(*rules.cap);
  if (rules.slows_jobs) {
    check_room_to_slow(cluster, *rules.cap);
    throttle_.emplace(replay, *meter);
    return;
  }
  std::vector<bool> sheds;
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    const NodeClass& nodes = cluster.classes()[id];
    sheds.push_back(rules.sleep_after[id] < kNever && nodes.sleepless.empty() && !rules.are_idle_nodes_needed &&
                    (nodes.cores == 1 || rules.are_nodes_whole));
  }
  cap_.emplace(replay, *meter, sleep(), *rules.cap, std::move(sheds));
}

bool Control::admit(JobRequest& job) {
  if (!cap_ || cap_->narrow(job)) return true;
  replay_.reject(job.id, std::string(kTooMuchPower));
  return false;
}

void Control::on_promise(const RunningJob& job) {
  if (cap_) cap_->try_to_hold(job);
}

Seconds Control::prepare(const RunningJob& job) {
  if (sleep_) sleep_->take(job);
  if (!cap_ || cap_->try_to_hold(job)) return sleep_ ? sleep_->wake(job) : replay_.now();
  cap_->make_wait(job);
  return kNever;
}

void Control::on_launch(const RunningJob& job) {
  if (speeds_) speeds_->on_start(job);
}

void Control::release(const RunningJob& job) {
  if (cap_) cap_->release(job);
  if (sleep_) sleep_->release(job);
}

void Control::on_settled() {
  if (cap_) cap_->on_settled();
  if (sleep_) sleep_->on_settled();
  if (!throttle_) return;
  throttle_->keep_within(cap_now());
  replay_.settle_at(watts_->next_step(replay_.now()));
}

std::optional<WaitReason> Control::why_waiting(const JobRequest& job) const {
  if (!cap_ || !cap_->makes_wait(job.id)) return std::nullopt;
  return WaitReason{"it had its cores, but the power cap left too little for it"};
}

void Control::on_node_change(NodeId node, bool up) {
  if (speeds_) speeds_->set_state(node, 0);
  if (sleep_) sleep_->on_node_change(node, up);
}

void Control::report(Outcome& outcome) {
  if (sleep_ && sleep_->wakes() > 0) outcome.metrics["power.wakes"] = sleep_->wakes();
}

}  // namespace egret::power
