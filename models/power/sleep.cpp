#include "models/power/sleep.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace egret::power {

Sleep::Sleep(Replay& replay, Meter* meter, const std::vector<Seconds>& delays)
    : replay_(replay),
      cluster_(replay.machine().cluster()),
      meter_(meter),
      ready_at_(cluster_.node_count(), -kNever),
      idle_since_(cluster_.node_count()),
      held_(cluster_.node_count()) {
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    idle_.push_back({delays[id]});
    note_idle({id, cluster_.first_node(id), cluster_.first_node(id + 1)});
    const NodeClass& nodes = cluster_.classes()[id];
    if (nodes.sleepless.empty()) continue;
    is_sleepless_.resize(cluster_.node_count());
    for (std::size_t index = 0; index < nodes.node_names.size(); ++index)
      is_sleepless_[cluster_.first_node(id) + index] = nodes.sleepless.contains(nodes.node_names[index]);
  }
}

template <class Test, class Visitor>
void Sleep::for_each_stretch(Nodes nodes, Test test, Visitor visit) {
  for (NodeId node = nodes.first; node < nodes.end; ++node) {
    if (!test(node)) continue;
    const NodeId first = node;
    ++node;
    while (node < nodes.end && test(node)) ++node;
    visit(Nodes{nodes.node_class, first, node});
  }
}

template <class Visitor>
void Sleep::for_each_range(std::span<const CoreRange> held, Visitor visit) const {
  const bool is_single_core = cluster_.core_count() == cluster_.node_count();
  for (const CoreRange& range : held) {
    const ClassId id = cluster_.class_of_core(range.begin);
    visit(range, is_single_core
                     ? Nodes{id, range.begin, range.end}
                     : Nodes{id, cluster_.node_of_core(range.begin), cluster_.node_of_core(range.end - 1) + 1});
  }
}

void Sleep::add_held(CoreRange cores, Nodes nodes, int sign) {
  const int whole = cluster_.classes()[nodes.node_class].cores;
  for (int& held : std::span(held_).subspan(nodes.first, nodes.end - nodes.first)) held += sign * whole;
  if (whole == 1) return;
  held_[nodes.first] -= sign * (cores.begin - cluster_.node_cores(nodes.first).begin);
  held_[nodes.end - 1] -= sign * (cluster_.node_cores(nodes.end - 1).end - cores.end);
}

// The machine counts a node as asleep only while it is vacant too.
void Sleep::take(std::span<const CoreRange> held) {
  for_each_range(held, [&](CoreRange cores, Nodes nodes) {
    if (replay_.machine().sleeping_cores(nodes.node_class) > 0) {
      for_each_stretch(
          nodes, [&](NodeId node) { return replay_.machine().is_asleep(node); },
          [&](Nodes asleep) { replay_.set_asleep(asleep.first, asleep.end, false); });
    }
    add_held(cores, nodes, 1);
  });
}

Seconds Sleep::wake(std::span<const CoreRange> held) {
  Seconds ready = replay_.now();
  for_each_range(held, [&](CoreRange /*cores*/, Nodes nodes) {
    for_each_stretch(
        nodes, [&, now = replay_.now()](NodeId node) { return ready_at_[node] > now; },
        [&](Nodes late) {
          for_each_stretch(
              late, [&](NodeId node) { return is_asleep(node); }, [&](Nodes asleep) { begin_waking(asleep); });
          ready = std::max(ready, *std::max_element(&ready_at_[late.first], &ready_at_[late.end - 1] + 1));
        });
  });
  return ready;
}

void Sleep::put_to_sleep(const RunningJob& job, const std::vector<bool>& classes) {
  for_each_range(job.cores, [&](CoreRange /*cores*/, Nodes nodes) {
    for_each_stretch(
        nodes, [&](NodeId node) { return !is_asleep(node) && classes[nodes.node_class]; },
        [&](Nodes awake) { fall_asleep(awake); });
  });
}

void Sleep::release(std::span<const CoreRange> held, bool were_woken) {
  for_each_range(held, [&](CoreRange cores, Nodes nodes) {
    add_held(cores, nodes, -1);
    note_idle(nodes);
    if (were_woken) return;
    for_each_stretch(
        nodes, [&](NodeId node) { return is_asleep(node) && is_vacant(node); },
        [&](Nodes asleep) { replay_.set_asleep(asleep.first, asleep.end, true); });
  });
}

// The meter takes a node that fails to be idle, and it comes back so.
void Sleep::on_node_change(NodeId node, bool up) {
  if (replay_.machine().is_asleep(node)) replay_.set_asleep(node, node + 1, false);
  if (is_asleep(node)) count_asleep(just(node), -1);
  ready_at_[node] = -kNever;
  held_[node] += up ? -1 : 1;
  if (up) note_idle(just(node));
}

void Sleep::put_to_sleep(NodeId node) {
  if (!is_vacant(node) || is_asleep(node)) return;
  fall_asleep(just(node));
  replay_.set_asleep(node, node + 1, true);
}

Seconds Sleep::wake(NodeId node) {
  if (replay_.machine().is_asleep(node)) {
    replay_.set_asleep(node, node + 1, false);
    begin_waking(just(node));
    note_idle(just(node));
  }
  return is_asleep(node) ? replay_.now() : std::max(replay_.now(), ready_at_[node]);
}

Seconds Sleep::wake_cores(ClassId node_class, int cores) {
  const int whole = cluster_.classes()[node_class].cores;
  Seconds ready = replay_.now();
  for (const int least_delay : {0, 1, 2}) {  // Those that are awake, that wake already, and that sleep.
    for (NodeId node = cluster_.first_node(node_class); node < cluster_.first_node(node_class + 1) && cores > 0;
         ++node) {
      const int delay = is_asleep(node) ? 2 : static_cast<int>(is_waking(node));
      if (delay != least_delay || !replay_.machine().is_up(node) || held_[node] == whole) continue;
      cores -= whole - held_[node];
      ready = std::max(ready, wake(node));
    }
  }
  return ready;
}

void Sleep::note_idle(Nodes nodes) {
  IdleQueue& queue = idle_[nodes.node_class];
  if (queue.delay == kNever) return;
  std::fill(idle_since_.begin() + nodes.first, idle_since_.begin() + nodes.end, replay_.now());
  queue.entries.push_back({replay_.now(), nodes.first, nodes.end});
}

void Sleep::on_settled() {
  Seconds next = kNever;
  for (ClassId id = 0; id < cluster_.class_count() && !keeps_awake_; ++id) {
    for (const IdleQueue& queue = idle_[id]; !queue.entries.empty();) {
      const Seconds due = cluster_.grid().after(queue.entries.front().since, queue.delay);
      if (due > replay_.now()) {
        next = std::min(next, due);
        break;
      }
      put_first_to_sleep(id, std::numeric_limits<int>::max());
    }
  }
  replay_.settle_at(next);
}

int Sleep::put_first_to_sleep(ClassId node_class, int most) {
  Idle& idle = idle_[node_class].entries.front();
  int left = most;
  const auto is_still_idle = [&](NodeId node) {
    return is_vacant(node) && idle_since_[node] == idle.since && !is_asleep(node) &&
           (is_sleepless_.empty() || !is_sleepless_[node]);
  };
  for_each_stretch({node_class, idle.first, idle.end}, is_still_idle, [&](Nodes nodes) {
    nodes.end = nodes.first + std::min(left, nodes.end - nodes.first);
    if (left == 0) return;
    left -= nodes.end - nodes.first;
    fall_asleep(nodes);
    replay_.set_asleep(nodes.first, nodes.end, true);
  });
  if (left > 0) idle_[node_class].entries.pop_front();
  return most - left;
}

void Sleep::shed(ClassId node_class, double watts) {
  const double saving = cluster_.classes()[node_class].sleep_saving();
  if (saving <= 0) return;
  auto nodes = static_cast<int>(std::min<double>(std::ceil(watts / saving), cluster_.node_count()));
  while (nodes > 0 && !idle_[node_class].entries.empty()) nodes -= put_first_to_sleep(node_class, nodes);
}

void Sleep::fall_asleep(Nodes nodes) {
  for (const Listener& listener : listeners_) {
    for (NodeId node = nodes.first; node < nodes.end; ++node) listener(node, false);
  }
  std::fill(ready_at_.begin() + nodes.first, ready_at_.begin() + nodes.end, kNever);
  count_asleep(nodes, 1);
}

void Sleep::begin_waking(Nodes nodes) {
  const Seconds ready = cluster_.grid().after(replay_.now(), cluster_.classes()[nodes.node_class].wake_time);
  std::fill(ready_at_.begin() + nodes.first, ready_at_.begin() + nodes.end, ready);
  count_asleep(nodes, -1);
  wakes_ += nodes.end - nodes.first;
  if (listeners_.empty()) return;
  replay_.clock().at(ready, [this, nodes, ready] {
    for (NodeId node = nodes.first; node < nodes.end; ++node) {
      if (ready_at_[node] != ready) continue;
      for (const Listener& listener : listeners_) listener(node, true);
    }
  });
}

void Sleep::count_asleep(Nodes nodes, int sign) {
  const int count = sign * (nodes.end - nodes.first);
  if (meter_ != nullptr) meter_->add_base(-count * cluster_.classes()[nodes.node_class].sleep_saving(), count);
}

}  // namespace egret::power
