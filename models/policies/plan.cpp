#include "models/policies/plan.hpp"

#include <algorithm>

#include "models/policies/class_choice.hpp"

namespace egret {

Plan::Plan(const Cluster& cluster, std::vector<ClassId> class_order)
    : cluster_(cluster),
      class_order_(std::move(class_order)),
      cores_(cluster.class_count()),
      memory_(cluster.class_count()) {}

bool Plan::uses_memory(const JobRequest& job, ClassId node_class) const {
  return job.memory_per_core > 0 && cluster_.classes()[node_class].memory;
}

void Plan::rebuild(const Dispatcher& dispatcher, const ExpectedEnds& ends) {
  const Machine& machine = dispatcher.machine();
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    const NodeClass& nodes = cluster_.classes()[id];
    cores_[id].reset(machine.free_cores(id));
    memory_[id].reset(machine.working_cores(id) / nodes.cores * nodes.memory.value_or(0));
  }
  for (const auto& release : ends.releases()) cores_[release.node_class].append(release.time, release.cores);
  if (machine.rooms().empty()) return;
  for (const RunningJob* job : dispatcher.running()) {
    for (const auto [node_class, cores] : job->grant) {
      if (!uses_memory(*job->request, node_class)) continue;
      memory_[node_class].add(dispatcher.now(), ends.end_of(*job), -cores * job->request->memory_per_core);
    }
  }
}

void Plan::forget_before(Seconds now) {
  for (Profile& profile : cores_) profile.forget_before(now);
  for (Profile& profile : memory_) profile.forget_before(now);
}

void Plan::add(const JobRequest& job, const Grant& grant, Seconds begin, Seconds end, int sign) {
  for (const auto [node_class, cores] : grant) {
    cores_[node_class].add(begin, end, sign * cores);
    if (uses_memory(job, node_class)) memory_[node_class].add(begin, end, sign * cores * job.memory_per_core);
  }
}

int Plan::least_supply(const JobRequest& job, ClassId node_class, Seconds begin, Seconds end) const {
  auto cores = std::min<std::int64_t>(cores_[node_class].least(begin, end), cluster_.capacity(job, node_class));
  if (uses_memory(job, node_class))
    cores = std::min(cores, memory_[node_class].least(begin, end) / job.memory_per_core);
  return static_cast<int>(cores);
}

bool Plan::has_room(const JobRequest& job, const Grant& grant, Seconds now, Seconds end) const {
  return std::ranges::all_of(
      grant, [&](const ClassShare& share) { return least_supply(job, share.node_class, now, end) >= share.cores; });
}

Seconds Plan::earliest_in(const JobRequest& job, ClassId node_class, Seconds duration, Seconds now, Seconds held_from,
                          Seconds latest) const {
  Seconds start = cores_[node_class].earliest(job.cores, duration, now, held_from, latest);
  while (start < held_from && uses_memory(job, node_class)) {
    const Seconds with_memory =
        memory_[node_class].earliest(job.cores * job.memory_per_core, duration, start, held_from, latest);
    if (with_memory == start || with_memory == held_from) return with_memory;
    start = with_memory == kNever ? kNever
                                  : cores_[node_class].earliest(job.cores, duration, with_memory, held_from, latest);
  }
  return start;
}

Reservation Plan::earliest_spread(const JobRequest& job, Seconds estimate, Seconds now) const {
  const std::span<const ClassId> by_speed = cluster_.by_speed();
  for (Seconds start = now; start < kNever;) {
    // Each further class is slower, and lengthens the job.
    for (std::size_t used = 2; used <= by_speed.size(); ++used) {
      const Seconds end = start + cluster_.duration(estimate, by_speed[used - 1]);
      const auto supply = [&](ClassId node_class) { return least_supply(job, node_class, start, end); };
      if (auto grant = spread(job, by_speed.first(used), supply)) return {start, end, *std::move(grant)};
    }
    Seconds next = kNever;
    for (const ClassId id : by_speed)
      next = std::min({next, cores_[id].next_rise(start), memory_[id].next_rise(start)});
    start = next;
  }
  return {};
}

void Plan::reserve_earliest(const JobRequest& job, ClassSet homes, Seconds estimate, Seconds from,
                            Reservation& reservation) {
  if (homes == 0) {
    release(job, reservation);
    reservation = earliest_spread(job, estimate, from);
    hold(job, reservation);
    return;
  }
  // Most reservations stay where they are, so look for a better one without touching the profiles.
  const auto is_held_in = [&](ClassId id) {
    return !reservation.grant.empty() && reservation.grant[0].node_class == id;
  };
  Seconds best_start = kNever;
  ClassId best_class = 0;
  for (const ClassId id : class_order_) {
    if (!contains(homes, id)) continue;
    const Seconds start =
        earliest_in(job, id, cluster_.duration(estimate, id), from, is_held_in(id) ? reservation.start : kNever,
                    std::min(best_start, reservation.start));
    if (start >= best_start) continue;
    best_start = start;
    best_class = id;
  }
  if (best_start == kNever || (best_start == reservation.start && is_held_in(best_class))) return;
  const Seconds end = best_start + cluster_.duration(estimate, best_class);
  if (is_held_in(best_class) && end > reservation.start) {  // It slides, and only its two ends change.
    add(job, reservation.grant, best_start, reservation.start, -1);
    add(job, reservation.grant, end, reservation.end, 1);
  } else {
    release(job, reservation);
    reservation.grant.assign(1, {best_class, job.cores});
    add(job, reservation.grant, best_start, end, -1);
  }
  reservation.start = best_start;
  reservation.end = end;
}

}  // namespace egret
