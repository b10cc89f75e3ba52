#include "sim/simgrid/event_loop.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <exception>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Exec.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Semaphore.hpp>
#include <utility>

#include "models/core/error.hpp"
#include "sim/simgrid/simgrid_version.hpp"

namespace egret {

namespace s4u = simgrid::s4u;

/// An activity, from the request for it until its callback has run. Slots are used again.
struct ActivitySlot {
  std::uint32_t index = 0;
  std::uint32_t use = 0;  ///< Goes up at each release, so that old ids name nothing.
  s4u::Host* from = nullptr;
  s4u::Host* to = nullptr;  ///< Null for a computation.
  NodeId node = 0;          ///< That of `from`.
  Seconds begin = 0;        ///< On SimGrid's clock.
  int cores = 0;
  double amount = 0;                   ///< Bytes, or flop per core.
  std::unique_ptr<ParallelTask> task;  ///< In place of the hosts and the amount.
  std::vector<s4u::Link*> detour;      ///< In place of the route between the hosts.
  s4u::ActivityPtr running;
  EventLoop::Callback done;

  EventLoop::ActivityId id() const { return EventLoop::ActivityId{use} << 32 | index; }
};

namespace {

s4u::CommPtr send_in_simgrid(s4u::Host* from, s4u::Host* to, double bytes) {
  // SimGrid never starts a message of no bytes.
  return s4u::Comm::sendto_async(from, to, static_cast<std::uint64_t>(std::max(1.0, std::round(bytes))));
}

}  // namespace

/// Starts messages on detours, and parallel tasks for a platform that was made with PlatformUse::runs_tasks.
///
/// SimGrid takes a task's bytes as a matrix, and walks each pair's route several times. Given the sums by link it is
/// far quicker, and shares the links just the same. So the matrix is over stand-in hosts, whose every pair is routed
/// over one of the task's real links.
class LoadZone final : public simgrid_version::RoutedZone {
 public:
  explicit LoadZone(Hosts& hosts) : RoutedZone("egret-loads"), nodes_(hosts) {
    simgrid_version::share_models(*this, hosts.engine());
  }

  /// In the kernel.
  s4u::ExecPtr start(const ParallelTask& task) {
    constexpr Seconds kShortestTask = 2e-7;  // SimGrid never ends one whose rate overflows.
    task_ = &task;
    width_ = std::max<std::size_t>(1, std::ceil(std::sqrt(task.loads.size())));
    add_stand_ins(width_);
    std::vector<s4u::Host*> hosts(stand_ins_.data(), stand_ins_.data() + width_);
    std::vector<double> flops(hosts.size());
    flops[0] = std::max(task.least_time, kShortestTask);
    for (const auto& [node, amount] : task.computations) {
      hosts.push_back(nodes_.host(node));
      flops.push_back(amount);
    }
    std::vector<double> bytes(task.loads.empty() ? 0 : hosts.size() * hosts.size());
    for (std::size_t load = 0; load < task.loads.size(); ++load)
      bytes[load / width_ * hosts.size() + load % width_] = task.loads[load].bytes;
    const s4u::ExecPtr exec = s4u::Exec::init();
    exec->set_flops_amounts(flops)->set_bytes_amounts(bytes)->set_hosts(hosts);
    if (exec->get_state() != s4u::Activity::State::STARTED) exec->start();
    // Later on SimGrid asks for routes only to apply a TCP window, which is part of ParallelTask::least_time.
    task_ = nullptr;
    return exec;
  }

  /// In the kernel.
  s4u::CommPtr send(const std::vector<s4u::Link*>& detour, double bytes) {
    add_stand_ins(2);
    detour_ = &detour;
    s4u::CommPtr message = send_in_simgrid(stand_ins_[0], stand_ins_[1], bytes);
    detour_ = nullptr;
    return message;
  }

 private:
  void add_stand_ins(std::size_t count) {
    constexpr int kCoresForAll = 1'000'000'000;
    while (stand_ins_.size() < count) {
      stand_ins_.push_back(simgrid_version::add_host(*get_iface(), fmt::format("egret-load-{}", stand_ins_.size()), 1));
      stand_ins_.back()->set_core_count(kCoresForAll)->seal();
    }
  }

  Seconds find_route(std::size_t from, std::size_t to, std::vector<s4u::Link*>& links) const override {
    if (detour_ != nullptr) {
      links = *detour_;
      return latency_of(links);
    }
    if (task_ == nullptr) return 0;
    links.push_back(task_->loads[from * width_ + to].link);
    return task_->latency;
  }

  const Hosts& nodes_;
  std::vector<s4u::Host*> stand_ins_;  ///< Each computes a flop a second for any number of tasks.
  const ParallelTask* task_ = nullptr;
  const std::vector<s4u::Link*>* detour_ = nullptr;
  std::size_t width_ = 0;
};

namespace {

s4u::ActivityPtr start_in_simgrid(const ActivitySlot& slot) {
  if (slot.to != nullptr) return send_in_simgrid(slot.from, slot.to, slot.amount);
  const s4u::ExecPtr exec = s4u::Exec::init();
  exec->set_flops_amount(slot.amount)->set_thread_count(slot.cores)->set_host(slot.from);
  if (exec->get_state() != s4u::Activity::State::STARTED) exec->start();
  return exec;
}

}  // namespace

/// Activities are started and cancelled inside SimGrid's kernel, all of one instant in one call. Only then does SimGrid
/// signal their ends on time with no actor waiting for them, which costs the same however many are in flight.
struct EventLoop::State {
  State(Hosts& simulated, Seconds start) : hosts(simulated), origin(start) {}

  ActivitySlot& open(Callback done) {
    if (free_slots.empty()) {
      free_slots.push_back(static_cast<std::uint32_t>(slots.size()));
      slots.emplace_back().index = free_slots.back();
    }
    ActivitySlot& slot = slots[free_slots.back()];
    free_slots.pop_back();
    slot.done = std::move(done);
    ++open_activities;
    return slot;
  }

  ActivitySlot* find(ActivityId id) {
    const auto index = static_cast<std::uint32_t>(id);
    return index < slots.size() && slots[index].id() == id ? &slots[index] : nullptr;
  }

  Callback release(ActivitySlot& slot) {
    ++slot.use;
    --open_activities;
    slot.running = nullptr;
    slot.task = nullptr;
    slot.detour.clear();
    free_slots.push_back(slot.index);
    return std::exchange(slot.done, nullptr);
  }

  void complete(ActivityId id) {
    if (ActivitySlot* slot = find(id)) release (*slot)();
  }

  void check_computations(const ActivitySlot& slot, Seconds now) const {
    if (slot.task) {
      for (const auto& [node, flops] : slot.task->computations) hosts.check_computation(node, slot.begin, now - origin);
    } else if (slot.to == nullptr) {
      hosts.check_computation(slot.node, slot.begin, now - origin);
    }
  }

  /// SimGrid gets it at the next wait.
  ActivityId enqueue(ActivitySlot& slot, Seconds now) {
    slot.begin = now - origin;
    check_computations(slot, now);
    to_start.push_back(slot.id());
    return slot.id();
  }

  void cancel(ActivitySlot& slot) {
    if (slot.running) {
      slot.running->set_data(nullptr);
      if (slot.running->get_state() == s4u::Activity::State::STARTED) to_cancel.push_back(slot.running);
    }
    release(slot);
  }

  /// In the kernel.
  void wake() {
    if (std::exchange(asleep, false)) doorbell->release();
  }

  /// In the kernel.
  void set_alarm(Seconds time) {
    if (alarm != nullptr && time == alarm_time) return;
    if (alarm != nullptr) std::exchange(alarm, nullptr)->remove();
    if (time == kNever) return;
    alarm_time = time;
    alarm = simgrid_version::Timer::set(std::max(time - origin, s4u::Engine::get_clock()), [this] {
      alarm = nullptr;
      wake();
    });
  }

  LoadZone& loads() { return load_zone != nullptr ? *load_zone : *(load_zone = new LoadZone(hosts)); }

  /// In the kernel.
  void apply_requests() {
    for (const s4u::ActivityPtr& activity : to_cancel) activity->cancel();
    for (const ActivityId id : to_start) {
      ActivitySlot* slot = find(id);
      if (slot == nullptr) continue;
      if (slot->task) {
        slot->running = loads().start(*slot->task);
      } else if (!slot->detour.empty()) {
        slot->running = loads().send(slot->detour, slot->amount);
      } else {
        slot->running = start_in_simgrid(*slot);
      }
      slot->running->set_data(slot);
    }
    to_start.clear();
  }

  /// In the kernel.
  void on_completion(const s4u::Activity& activity) {
    const auto* slot = activity.get_data<ActivitySlot>();
    if (slot == nullptr) return;
    has_failed = has_failed || activity.get_state() != s4u::Activity::State::FINISHED;
    ended.push_back(slot->id());
    wake();
  }

  /// Lets SimGrid run until `time`, or until an activity ends.
  void sleep(Seconds time, bool with_requests) {
    simgrid_version::in_kernel([&] {
      asleep = true;
      if (with_requests) apply_requests();
      set_alarm(time);
    });
    doorbell->acquire();
    if (with_requests) to_cancel.clear();  // Until now, SimGrid still pointed at them.
    const bool is_on_time = time != kNever && (alarm == nullptr || origin + s4u::Engine::get_clock() > time);
    simgrid_time = is_on_time ? time : std::max(simgrid_time, origin + s4u::Engine::get_clock());
  }

  /// Starts what was asked for at `now`, and returns the time at which the wait ended.
  Seconds wait(Seconds now, Seconds target) {
    if (simgrid_time < now) sleep(now, false);
    do {
      // A jump that more than doubles a late clock may be rounded past an activity's end, which SimGrid then misses.
      constexpr Seconds kSafeJump = 1e7;
      sleep(std::min(target, simgrid_time + std::max(kSafeJump, (simgrid_time - origin) / 2)), true);
    } while (ended.empty() && simgrid_time < target);
    if (has_failed) {
      throw SimulationError("a host or link of the platform went down at {} s; remove its state profile", simgrid_time);
    }
    return simgrid_time;
  }

  /// Leaves nothing in flight, and SimGrid's clock at `now`.
  void finish(Seconds now) {
    for (ActivitySlot& slot : slots) {
      if (slot.done) cancel(slot);
    }
    sleep(now, true);
  }

  Hosts& hosts;
  LoadZone* load_zone = nullptr;  ///< SimGrid points at it until the process ends.
  Seconds origin;
  Seconds simgrid_time = origin;  ///< What SimGrid's clock shows, on the replay's clock.

  std::deque<ActivitySlot> slots;
  std::vector<std::uint32_t> free_slots;
  std::size_t open_activities = 0;
  std::vector<ActivityId> to_start;
  std::vector<s4u::ActivityPtr> to_cancel;
  std::vector<ActivityId> ended;
  bool has_failed = false;

  s4u::SemaphorePtr doorbell;  ///< The actor sleeps on it, until the alarm or an activity's end.
  bool asleep = false;
  simgrid_version::Timer* alarm = nullptr;
  Seconds alarm_time = 0;
};

EventLoop::EventLoop(Hosts& hosts, Clock& clock) : state_(std::make_unique<State>(hosts, clock.now())), clock_(clock) {}

EventLoop::~EventLoop() = default;

Hosts& EventLoop::hosts() const { return state_->hosts; }

void EventLoop::run_actor(const Callback& body) {
  State& state = *state_;
  s4u::Host* host = state.hosts.scheduler_host();
  simgrid_version::on_activity_completion([&state](const s4u::Activity& activity) { state.on_completion(activity); });
  std::exception_ptr error;
  bool has_ended = false;
  simgrid_version::add_actor(*host, "scheduler", [&] {
    state.doorbell = s4u::Semaphore::create(0);
    try {
      body();
    } catch (const std::exception&) {  // Anything else is SimGrid's own way of ending an actor.
      error = std::current_exception();
    }
    state.finish(now());
    state.doorbell = nullptr;
    has_ended = true;
  });
  state.hosts.engine().run();
  if (error) std::rethrow_exception(error);
  if (!has_ended) throw SimulationError("SimGrid stopped at {} s with activities that can never end", now());
}

bool EventLoop::advance(Seconds deadline) {
  State& state = *state_;
  const Seconds target = std::min(deadline, clock_.next_timer());
  if (target > now()) {
    if (state.open_activities > 0 || !state.to_cancel.empty()) [[unlikely]] {
      if (!await_activities(target)) return false;
    } else if (target == kNever) {
      return false;
    } else {
      clock_.move_to(target);
    }
  }
  clock_.fire_due_timers();
  return true;
}

bool EventLoop::await_activities(Seconds target) {
  State& state = *state_;
  if (state.open_activities == 0 && target == kNever) return false;
  clock_.move_to(state.wait(now(), target));
  for (const ActivityId id : state.ended) {
    if (const ActivitySlot* slot = state.find(id)) state.check_computations(*slot, now());
    state.complete(id);
  }
  state.ended.clear();
  return true;
}

EventLoop::ActivityId EventLoop::request(NodeId from, std::optional<NodeId> to, int cores, double amount,
                                         Callback done) {
  ActivitySlot& slot = state_->open(std::move(done));
  if (to ? *to == from : amount <= 0) {
    at(now(), [this, id = slot.id()] { state_->complete(id); });
    return slot.id();
  }
  slot.from = state_->hosts.host(from);
  slot.to = to ? state_->hosts.host(*to) : nullptr;
  slot.node = from;
  slot.cores = cores;
  slot.amount = amount;
  return state_->enqueue(slot, now());
}

EventLoop::ActivityId EventLoop::transfer(NodeId from, NodeId to, double bytes, Callback done,
                                          std::span<const int> detour) {
  const ActivityId id = request(from, to, 0, bytes, std::move(done));
  for (const int link : detour) state_->find(id)->detour.push_back(hosts().link(link));
  return id;
}

EventLoop::ActivityId EventLoop::compute(NodeId node, int cores, double flops_per_core, Callback done) {
  return request(node, std::nullopt, cores, flops_per_core, std::move(done));
}

EventLoop::ActivityId EventLoop::run_task(ParallelTask task, Callback done) {
  ActivitySlot& slot = state_->open(std::move(done));
  slot.task = std::make_unique<ParallelTask>(std::move(task));
  return state_->enqueue(slot, now());
}

double EventLoop::share_left(ActivityId activity) const {
  const ActivitySlot* const slot = state_->find(activity);
  if (slot == nullptr) return 0;
  if (!slot->running) return 1;
  if (slot->running->get_state() != s4u::Activity::State::STARTED) return 0;
  const auto* const exec = dynamic_cast<const s4u::Exec*>(slot->running.get());
  if (exec != nullptr) return exec->get_remaining_ratio();
  return std::min(1.0, slot->running->get_remaining() / std::max(1.0, slot->amount));
}

void EventLoop::cancel(ActivityId activity) {
  if (ActivitySlot* slot = state_->find(activity)) state_->cancel(*slot);
}

}  // namespace egret
