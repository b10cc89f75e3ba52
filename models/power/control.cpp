#include "models/power/control.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

namespace egret::power {
namespace {

constexpr std::string_view kTooMuchPower = "needs more power than power.cap leaves";
constexpr double kMostWatts = 1e12;  // Microwatts still fit 63 bits.

PowerBudget budget_for(const Cluster& cluster, const Series& cap, const std::vector<bool>& sheds, bool sleeps) {
  double least = 0;
  double most = 0;
  Seconds lead = 0;
  std::vector<double> core_watts;
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    const NodeClass& nodes = cluster.classes()[id];
    const double resting = nodes.idle_watts - (sheds[id] ? nodes.sleep_saving() : 0);
    least += nodes.count * resting;
    most += nodes.count * (nodes.busy_watts + nodes.accelerators * nodes.accelerator_watts);
    core_watts.push_back((nodes.busy_watts - resting) / nodes.cores);
    if (sleeps) lead = std::max(lead, nodes.wake_time);
  }
  if (most > kMostWatts) throw InputError("power.cap: the cluster draws more than the limit of {:g} W", kMostWatts);
  const auto headroom_under = [&](double watts) {
    if (watts < least) {
      throw InputError("power.cap: {} W is below the {} W that the nodes draw with no job{}; raise it", watts, least,
                       sleeps ? ", where only those that hold one job at a time count as asleep" : "");
    }
    return std::llround((std::min(watts, kMostWatts) - least) * 1e6);
  };
  Microwatts before = headroom_under(cap.steps().front().value);
  Profile headroom(before);
  for (const auto& [time, watts] : cap.steps()) {
    const Microwatts change = headroom_under(watts) - before;
    if (change != 0) headroom.append(time, change);
    before += change;
  }
  return {cluster, std::move(headroom), std::move(core_watts), lead};
}

PowerState state_of(const NodeClass& nodes, int state) {
  return state == 0 ? PowerState{nodes.speed, nodes.idle_watts, nodes.busy_watts} : nodes.slower_states[state - 1];
}

/// What a core adds to its node's idle power at this share of its speed. Between two states it takes turns at both, and
/// below the slowest it pauses now and then.
double core_watts(const NodeClass& nodes, double rate) {
  const double speed = rate * nodes.speed;
  PowerState above = state_of(nodes, 0);
  const auto slower =
      std::ranges::find_if(nodes.slower_states, [&](const PowerState& one) { return one.speed <= speed; });
  if (slower != nodes.slower_states.begin()) above = slower[-1];
  const PowerState below = slower != nodes.slower_states.end() ? *slower : PowerState{0, 0, above.idle_watts};
  const double busy =
      std::lerp(below.busy_watts, above.busy_watts, (speed - below.speed) / (above.speed - below.speed));
  return (busy - nodes.idle_watts) / nodes.cores;
}

void check_room_to_slow(const Cluster& cluster, const Series& cap) {
  double idle = 0;
  for (const NodeClass& nodes : cluster.classes()) idle += nodes.count * nodes.idle_watts;
  const double lowest = std::ranges::min(cap.steps(), {}, &Series::Step::value).value;
  if (lowest > idle) return;
  throw InputError("power.cap: slowing jobs cannot keep {} W, since idle nodes draw {} W; raise it", lowest, idle);
}

}  // namespace

/// Keeps a cap by holding jobs. It gives the machine its PowerBudget, and holds each job's claim.
///
/// A policy that asks the budget never has a job wait here. Any other's jobs do, on their cores and in turn.
class Cap {
 public:
  /// `sheds` says of each class whether its idle nodes count as asleep, and are put to sleep when the cap needs it. Its
  /// nodes must hold one job at a time. `sleep` may be null. A cap that idle nodes pass is an InputError.
  Cap(Replay& replay, Meter& meter, Sleep* sleep, Series watts, std::vector<bool> sheds)
      : replay_(replay),
        cluster_(replay.machine().cluster()),
        meter_(meter),
        sleep_(sleep),
        watts_(std::move(watts)),
        sheds_(std::move(sheds)),
        budget_(replay.set_power(budget_for(cluster_, watts_, sheds_, sleep != nullptr))),
        next_step_(watts_.next_step(replay.now())) {}

  /// Keeps the job off the classes on which it could never run. False if that is all of them.
  bool narrow(JobRequest& job) const {
    if (cluster_.class_count() == 1 && !job.binds_nodes())  // The usual case needs no Demand.
      return !cluster_.can_ever_run(job) ||
             !budget_.is_hopeless(budget_.claim(job, {{0, job.cores}}, job.limit), replay_.now());
    if (!cluster_.can_ever_run(job)) return true;  // The replay gives a better reason.
    for (JobRequest narrowed = job; cluster_.can_ever_run(narrowed);) {
      const Demand demand(narrowed, cluster_);
      if (!budget_.is_hopeless(budget_.most_claim(demand, job.limit), replay_.now())) {
        job = narrowed;
        return true;
      }
      const auto draw = [&](ClassId id) { return budget_.claim(job, {{id, demand.cores_in(id)}}, 0).draw; };
      narrowed.allowed_classes &= ~class_bit(std::ranges::max(demand.classes(), {}, draw));
    }
    return false;
  }

  /// Holds the job's claim from now on, if it fits.
  bool try_to_hold(const RunningJob& job) {
    if (job.slot >= held_until_.size()) held_until_.resize(job.slot + 1, kNever);
    // One that has held it since its decision starts later than it claimed for.
    const bool has_held = held_until_[job.slot] < kNever;
    if (has_held) release(job);
    const PowerClaim claim = claim_of(job);
    const bool has_turn = has_held || waiting_.empty() || waiting_.front() == &job;
    if (!has_turn || !budget_.has_room(claim, replay_.now())) return false;
    held_until_[job.slot] = cluster_.grid().after(replay_.now(), claim.span);
    budget_.hold(claim.draw, held_until_[job.slot], 1);
    return true;
  }

  void make_wait(const RunningJob& job) {
    waiting_.push_back(&job);
    budget_.set_waiters(true);
    if (sleep_ != nullptr) sleep_->put_to_sleep(job, sheds_);
  }

  bool makes_wait(JobId job) const {
    return std::ranges::any_of(waiting_, [&](const RunningJob* one) { return one->request->id == job; });
  }

  void release(const RunningJob& job) {
    if (held_until_[job.slot] == kNever) {
      std::erase(waiting_, &job);
    } else {
      budget_.hold(job.draw, std::exchange(held_until_[job.slot], kNever), -1);
    }
  }

  void on_settled() {
    const Seconds now = replay_.now();
    if (next_step_ <= now) {
      stop_overdue_jobs();
      replay_.note_machine_change();
      next_step_ = watts_.next_step(now);
    }
    replay_.settle_at(next_step_);
    launch_waiting_jobs();
    constexpr double kRounding = 1e-4;  // Watts: claims are rounded down.
    for (ClassId id = 0; sleep_ != nullptr && id < cluster_.class_count(); ++id) {
      const double excess = meter_.watts() - watts_.at(now) - kRounding;
      if (excess <= 0) return;
      if (sheds_[id]) sleep_->shed(id, excess);
    }
  }

 private:
  PowerClaim claim_of(const RunningJob& job) const {
    const JobRequest& truth = replay_.as_run(job.request->id);
    return budget_.claim(truth, job.grant, truth.limit);
  }

  /// Jobs that have outlived their limits, as programs may, could still be there when the cap falls.
  void stop_overdue_jobs() {
    std::vector<const RunningJob*> drawing;
    Microwatts excess = -budget_.headroom(replay_.now());
    for (const RunningJob* job : replay_.running()) {
      if (job->cores.empty() || held_until_[job->slot] == kNever) continue;
      drawing.push_back(job);
      excess += job->draw;
    }
    std::ranges::sort(drawing, {},
                      [&](const RunningJob* job) { return std::pair(held_until_[job->slot], job->request->id); });
    for (auto job = drawing.begin(); excess > 0; ++job) {
      excess -= (*job)->draw;
      replay_.stop(**job);
    }
  }

  void launch_waiting_jobs() {
    while (!waiting_.empty()) {
      const RunningJob& job = *waiting_.front();
      if (budget_.is_hopeless(claim_of(job), replay_.now())) {
        replay_.turn_away(job, std::string(kTooMuchPower));
      } else if (try_to_hold(job)) {
        waiting_.pop_front();
        replay_.launch_at(job, sleep_ != nullptr ? sleep_->wake(job.cores) : replay_.now());
      } else {
        return;
      }
    }
    budget_.set_waiters(false);
  }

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

/// Slows all running jobs alike, and no more than keeps the cluster within a cap.
class Throttle {
 public:
  Throttle(Replay& replay, Meter& meter)
      : replay_(replay), cluster_(replay.machine().cluster()), meter_(meter), bends_{0} {
    for (const NodeClass& nodes : cluster_.classes()) {
      for (const PowerState& state : nodes.slower_states) bends_.push_back(state.speed / nodes.speed);
    }
    std::ranges::sort(bends_, std::greater());
  }

  /// The cap must be above the idle power.
  void keep_within(double cap) {
    constexpr double kRounding = 1e-6;  // Watts.
    if (rate_ == 1 && meter_.watts() <= cap + kRounding) return;
    std::vector<int> busy(cluster_.class_count());
    double gpus = 0;
    for (const RunningJob* job : replay_.running()) {
      if (!replay_.has_begun(*job)) continue;
      for (const auto [id, cores] : replay_.as_held(*job).grant) busy[id] += cores;
      gpus += gpu_watts(replay_.as_held(*job), cluster_);
    }
    const auto excess = [&](double rate) {
      double watts = meter_.base_watts() + gpus * rate - cap;
      for (ClassId id = 0; id < cluster_.class_count(); ++id)
        watts += busy[id] * core_watts(cluster_.classes()[id], rate);
      return watts;
    };
    rate_ = 1;
    for (const double lower : bends_) {  // Power is linear from one to the next.
      const double above = excess(rate_);
      if (above <= kRounding) break;
      const double below = excess(lower);
      rate_ = below >= 0 ? lower : std::lerp(lower, rate_, below / (below - above));
    }
    const auto active_watts = [&](const NodeClass& nodes, int cores) { return cores * core_watts(nodes, rate_); };
    for (const RunningJob* job : replay_.running()) {
      if (!replay_.has_begun(*job) || job->rate == rate_) continue;
      replay_.set_rate(job->request->id, rate_);
      const RunningJob& held = replay_.as_held(*job);
      meter_.set_watts(held, watts_by_class(held, cluster_, rate_, active_watts));
    }
  }

 private:
  Replay& replay_;
  const Cluster& cluster_;
  Meter& meter_;
  std::vector<double> bends_;  ///< The rates below 1 of all states, highest first, and 0.
  double rate_ = 1;
};

Speeds::Speeds(Replay& replay, Meter& meter)
    : replay_(replay), cluster_(replay.machine().cluster()), meter_(meter), states_(cluster_.node_count()) {}

void Speeds::set_state(NodeId node, int state) {
  if (state == states_[node]) return;
  const NodeClass& nodes = cluster_.classes()[cluster_.class_of_node(node)];
  meter_.add_base(state_of(nodes, state).idle_watts - state_of(nodes, states_[node]).idle_watts);
  states_[node] = state;
  for (const RunningJob* job : replay_.running()) {
    const RunningJob& held = replay_.as_held(*job);
    if (replay_.has_begun(held) && overlaps(held.cores, cluster_.node_cores(node))) on_start(held);
  }
}

void Speeds::on_start(const RunningJob& job) {
  double speed = cluster_.classes()[job.slowest_class].speed;
  JobWatts watts{gpu_watts(job, cluster_)};
  cluster_.for_each_node(job.cores, [&](NodeId node, int cores) {
    const NodeClass& nodes = cluster_.classes()[cluster_.class_of_node(node)];
    const PowerState state = state_of(nodes, states_[node]);
    speed = std::min(speed, state.speed);
    watts.active += cores * (state.busy_watts - state.idle_watts) / nodes.cores;
    watts.idle += cores * state.idle_watts / nodes.cores;
  });
  const double rate = speed / cluster_.classes()[job.slowest_class].speed;
  if (rate != job.rate) replay_.set_rate(job.request->id, rate);
  meter_.set_watts(job, watts);
}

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
    throttle_ = std::make_unique<Throttle>(replay, *meter);
    return;
  }
  std::vector<bool> sheds;
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    const NodeClass& nodes = cluster.classes()[id];
    sheds.push_back(rules.sleep_after[id] < kNever && nodes.sleepless.empty() && !rules.are_idle_nodes_needed &&
                    (nodes.cores == 1 || rules.are_nodes_whole));
  }
  cap_ = std::make_unique<Cap>(replay, *meter, sleep(), *rules.cap, std::move(sheds));
}

Control::~Control() = default;

bool Control::admit(JobRequest& job) {
  if (!cap_ || cap_->narrow(job)) return true;
  replay_.reject(job.id, std::string(kTooMuchPower));
  return false;
}

void Control::on_promise(const RunningJob& job) {
  if (cap_) cap_->try_to_hold(job);
}

Seconds Control::prepare(const RunningJob& job) {
  if (sleep_) sleep_->take(job.cores);
  if (!cap_ || cap_->try_to_hold(job)) return sleep_ ? sleep_->wake(job.cores) : replay_.now();
  cap_->make_wait(job);
  return kNever;
}

void Control::on_launch(const RunningJob& job) {
  if (speeds_) speeds_->on_start(job);
}

void Control::release(const RunningJob& job) {
  if (cap_) cap_->release(job);
  if (sleep_) sleep_->release(job.cores, replay_.has_begun(job));
}

Seconds Control::lend(std::span<const CoreRange> cores, std::span<const CoreRange> before) {
  if (!sleep_) return replay_.now();
  sleep_->take(cores);
  sleep_->release(before, /*were_woken=*/true);
  return sleep_->wake(cores);
}

bool Control::allows(const JobRequest& job) {
  JobRequest narrowed = job;
  return !cap_ || (cap_->narrow(narrowed) && narrowed == job);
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
