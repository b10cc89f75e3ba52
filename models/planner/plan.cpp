#include "models/planner/plan.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

namespace egret {
namespace {

/// Up to so many steps, searching a profile again is quicker than keeping track of the searches that failed.
constexpr std::size_t kShortProfile = 128;

/// The amounts of a room that NodePlan::Timeline::others follows.
constexpr std::size_t kOthers = NodeResource::kMostInNode + 2;

template <class AnyRoom>
auto& other_amount(AnyRoom& room, std::size_t index) {
  return index < room.resources.size() ? room.resources[index]
         : index == kOthers - 1        ? room.tenancy.inside
                                       : room.tenancy.outside;
}

}  // namespace

/// Per core. The memory of a job that binds nodes does not go with the cores that it holds, and is left to NodePlan.
Bytes Plan::summed_memory(const JobShape* shape, Bytes per_core, ClassId node_class) const {
  if (per_core == 0 || (shape != nullptr && shape->binds_nodes())) return 0;
  return cluster_.classes()[node_class].memory ? per_core : 0;
}

void Plan::rebuild(const Dispatcher& dispatcher, const ExpectedEnds& ends) {
  const Machine& machine = dispatcher.machine();
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    const NodeClass& nodes = cluster_.classes()[id];
    failed_[id] = {};
    cores_[id].reset(machine.free_cores(id));
    memory_[id].reset(machine.working_cores(id) / nodes.cores * nodes.memory.value_or(0));
  }
  const Seconds soon = std::nextafter(dispatcher.now(), kNever);  // An overdue job is still there.
  for (const auto& [time, node_class, cores] : ends.releases()) cores_[node_class].append(std::max(time, soon), cores);
  if (machine.rooms().empty()) return;
  for (const RunningJob* job : dispatcher.running()) {
    for (const auto [node_class, cores] : job->grant) {
      const Bytes memory = cores * summed_memory(job->request->shape, job->request->memory_per_core, node_class);
      if (memory > 0) memory_[node_class].add(dispatcher.now(), std::max(ends.end_of(*job), soon), -memory);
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
    if (sign > 0) failed_[node_class].on_gain(begin);
    const Bytes memory = cores * summed_memory(job.shape, job.memory_per_core, node_class);
    if (memory > 0) memory_[node_class].add(begin, end, sign * memory);
  }
}

int Plan::least_supply(const JobRequest& job, ClassId node_class, Seconds begin, Seconds end) const {
  std::int64_t cores = cores_[node_class].least(begin, end);
  if (!job.binds_nodes()) cores = std::min<std::int64_t>(cores, cluster_.capacity(job, node_class));
  const Bytes memory = summed_memory(job.shape, job.memory_per_core, node_class);
  return static_cast<int>(memory > 0 ? std::min(cores, memory_[node_class].least(begin, end) / memory) : cores);
}

bool Plan::has_room(const JobRequest& job, const Grant& grant, Seconds now, Seconds end) const {
  return std::ranges::all_of(
      grant, [&](const ClassShare& share) { return least_supply(job, share.node_class, now, end) >= share.cores; });
}

Seconds Plan::first_worth_trying(ClassId node_class, int cores, Seconds duration, Seconds from,
                                 Seconds held_from) const {
  const Seconds whole_fit = failed_[node_class].skip(cores, duration, from);
  if (whole_fit == from || whole_fit < held_from - duration) return whole_fit;
  return std::clamp(cores_[node_class].free_since(cores, held_from), from, whole_fit);
}

Seconds Plan::earliest_in(const Demand& demand, ClassId node_class, Seconds duration, Seconds from, Seconds held_from,
                          Seconds latest) const {
  const int cores = demand.cores_in(node_class);
  const Bytes memory = cores * summed_memory(demand.shape(), demand.memory_per_core(), node_class);
  const auto earliest = [&](const Profile& profile, std::int64_t amount, Seconds after) {
    return after == kNever ? kNever : profile.earliest(amount, duration, after, held_from, latest, cluster_.grid());
  };
  const bool is_long = cores_[node_class].steps_from(-kNever).size() > kShortProfile;
  Seconds start = earliest(cores_[node_class], cores,
                           is_long ? first_worth_trying(node_class, cores, duration, from, held_from) : from);
  if (is_long && start < kNever) failed_[node_class].note(cores, duration, from, start);
  while (start < held_from && memory > 0) {
    const Seconds with_memory = earliest(memory_[node_class], memory, start);
    if (with_memory == start || with_memory == held_from) return with_memory;
    start = earliest(cores_[node_class], cores, with_memory);
  }
  return start;
}

Reservation Plan::earliest_spread(const JobRequest& job, const Demand& demand, Seconds estimate, Seconds from) const {
  const auto zones = demand.zones_by_speed();
  if (zones.empty()) return {};
  // What a class could give for the shortest stay bounds what it gives for any, and holds until its next rise. So most
  // instants are passed over at the cost of one class.
  const ClassId fastest = cluster_.slowest_of(zones.front());
  std::vector<int> at_most(cluster_.class_count());
  std::int64_t total = 0;
  using Look = std::pair<Seconds, ClassId>;
  std::priority_queue<Look, std::vector<Look>, std::greater<>> looks;
  for (const ClassId id : demand.classes()) looks.emplace(from, id);
  while (looks.top().first < kNever) {
    const Seconds start = looks.top().first;
    const Seconds soonest_end = cluster_.end_time(start, estimate, fastest);
    const auto bound = [&](ClassId id) {
      total -= at_most[id];
      total += at_most[id] = std::max(0, least_supply(job, id, start, soonest_end));
    };
    while (looks.top().first == start) {
      const ClassId id = looks.top().second;
      looks.pop();
      bound(id);
      looks.emplace(std::min(cores_[id].next_rise(start), memory_[id].next_rise(start)), id);
    }
    if (total < (demand.nodes() > 0 ? demand.nodes() : demand.cores())) continue;
    for (const ClassId id : demand.classes()) {
      if (at_most[id] > 0) bound(id);
    }
    for (const std::vector<ClassId>& zone : zones) {  // Each is slower than the one before, and lengthens the job.
      if (!demand.count_out(zone, [&](ClassId id) { return at_most[id]; })) continue;
      const Seconds end = cluster_.end_time(start, estimate, cluster_.slowest_of(zone));
      const auto supply = [&](ClassId id) { return at_most[id] > 0 ? least_supply(job, id, start, end) : 0; };
      if (Grant grant; demand.count_out(zone, supply, &grant)) return {start, end, std::move(grant)};
    }
  }
  return {};
}

void Plan::move_up(const JobRequest& job, const Demand& demand, Seconds estimate, Seconds from,
                   Reservation& reservation) {
  if (demand.spans_classes()) {
    release(job, reservation);
    reservation = earliest_spread(job, demand, estimate, from);
    hold(job, reservation);
    return;
  }
  // Most reservations stay where they are, so look for a better one without touching the profiles.
  const auto is_held_in = [&](ClassId id) {
    return !reservation.grant.empty() && reservation.grant[0].node_class == id;
  };
  Seconds best_start = kNever;
  ClassId best_class = 0;
  for (const ClassId id : demand.classes()) {
    const Seconds start =
        earliest_in(demand, id, cluster_.duration(estimate, id), from, is_held_in(id) ? reservation.start : kNever,
                    std::min(best_start, reservation.start));
    if (start >= best_start) continue;
    best_start = start;
    best_class = id;
    if (start == from) break;
  }
  if (best_start == kNever || (best_start == reservation.start && is_held_in(best_class))) return;
  const Seconds end = cluster_.end_time(best_start, estimate, best_class);
  if (is_held_in(best_class) && end > reservation.start) {  // It slides, and only its two ends change.
    add(job, reservation.grant, best_start, reservation.start, -1);
    add(job, reservation.grant, end, reservation.end, 1);
  } else {
    release(job, reservation);
    reservation.grant.assign(1, {best_class, demand.cores_in(best_class)});
    add(job, reservation.grant, best_start, end, -1);
  }
  reservation.start = best_start;
  reservation.end = end;
}

void Plan::move_up(const Demand& demand, Seconds estimate, Seconds from, std::vector<Wave>& waves) {
  const ClassId id = demand.classes()[0];
  const int cores = demand.cores_in(id);
  const Seconds duration = cluster_.duration(estimate, id);
  const Seconds gain = cores_[id].first_gain(
      waves, cores, duration, first_worth_trying(id, cores, duration, from, waves[0].start), cluster_.grid());
  failed_[id].note(cores, duration, from, std::min(gain, waves.back().start));
  if (gain < kNever) failed_[id].on_gain(cores_[id].move_up(waves, cores, duration, gain, cluster_.grid()));
}

void NodePlan::rebuild(const Dispatcher& dispatcher, ExpectedEnds& ends) {
  const Machine& machine = dispatcher.machine();
  calendar_ = &machine.calendar();
  now_ = dispatcher.now();
  ++version_;
  nodes_.resize(cluster_.node_count());
  for (NodeId node = 0; node < cluster_.node_count(); ++node) {
    const Room free = machine.room(node);
    nodes_[node].cores.reset(free.cores);
    nodes_[node].memory.reset(free.memory);
    nodes_[node].gpus.reset(free.gpus);
    nodes_[node].tenants.clear();
    const bool has_others =
        calendar_->reserves_cores() ||
        (cluster_.has_resources() && !cluster_.classes()[cluster_.class_of_node(node)].resources.empty());
    nodes_[node].others.resize(has_others ? kOthers : 0);
    for (std::size_t index = 0; index < nodes_[node].others.size(); ++index)
      nodes_[node].others[index].reset(other_amount(free, index));
    nodes_[node].gained_at = version_;
  }
  const Seconds soon = std::nextafter(now_, kNever);  // An overdue job is still there.
  for (const ExpectedEnds::End& end : ends.jobs_by_end()) {
    const Seconds time = std::max(end.first, soon);
    for_each_share(ends.job_of(end), cluster_, [&](const NodeShare& share) {
      Timeline& timeline = nodes_[share.node];
      timeline.cores.append(time, share.room.cores);
      if (share.room.memory > 0) timeline.memory.append(time, share.room.memory);
      if (share.room.gpus > 0) timeline.gpus.append(time, share.room.gpus);
      for (std::size_t index = 0; index < timeline.others.size(); ++index) {
        if (const int amount = other_amount(share.room, index); amount > 0) timeline.others[index].append(time, amount);
      }
      if (share.room.tenancy.cores > 0) timeline.tenants.push_back({now_, time, share.room.tenancy});
    });
  }
}

void NodePlan::add(const NodeShare& share, Seconds begin, Seconds end, int sign) {
  const auto change = [&](Profile& profile, std::int64_t amount) {
    if (amount == 0) return;
    profile.forget_before(now_);
    profile.add(std::max(begin, now_), end, sign * amount);
  };
  Timeline& timeline = nodes_[share.node];
  change(timeline.cores, share.room.cores);
  change(timeline.memory, share.room.memory);
  change(timeline.gpus, share.room.gpus);
  for (std::size_t index = 0; index < timeline.others.size(); ++index)
    change(timeline.others[index], other_amount(share.room, index));
  if (share.room.tenancy.cores == 0) return;
  std::erase_if(timeline.tenants, [&](const Tenant& tenant) { return tenant.end < now_; });
  if (sign < 0) return timeline.tenants.push_back({begin, end, share.room.tenancy});
  const auto own = std::ranges::find_if(timeline.tenants, [&](const Tenant& tenant) {
    return tenant.end == end && std::max(tenant.begin, now_) == std::max(begin, now_) &&
           tenant.tenancy == share.room.tenancy;
  });
  if (own != timeline.tenants.end()) timeline.tenants.erase(own);
}

Room NodePlan::least(NodeId node, Seconds begin, Seconds end) const {
  const Timeline& timeline = nodes_[node];
  const auto cores = static_cast<int>(timeline.cores.least(begin, end));
  if (cores <= 0) return {};
  Room room{cores, timeline.memory.least(begin, end), static_cast<int>(timeline.gpus.least(begin, end))};
  for (const Tenant& tenant : timeline.tenants) {
    if (tenant.begin < end && begin < tenant.end) room.tenancy = room.tenancy.plus(-1, tenant.tenancy);
  }
  for (std::size_t index = 0; index < timeline.others.size(); ++index)
    other_amount(room, index) = static_cast<std::int16_t>(timeline.others[index].least(begin, end));
  return room;
}

Room NodePlan::room_for(const Demand& demand, NodeId node, Stay stay, Seconds start) const {
  const TimeGrid& grid = cluster_.grid();
  const Seconds deadline = grid.after(start, stay.longest);
  if (calendar_->obstacle(demand.shape(), node, node + 1, start, deadline) != nullptr) return {};
  return calendar_->narrowed(least(node, start, grid.after(start, stay.duration)), demand.shape(), cluster_, node,
                             start, deadline);
}

Seconds NodePlan::first_use(const Demand& demand, NodeId node, const Room& least, Stay stay, Seconds from,
                            Seconds before) const {
  const Timeline& timeline = nodes_[node];
  const TimeGrid& grid = cluster_.grid();
  for (Seconds start = from; start < before;) {
    const Seconds tried = start;
    const auto wait_for = [&](const Profile& profile, std::int64_t amount) {
      if (amount > 0 && start < before) start = profile.earliest(amount, stay.duration, start, kNever, before, grid);
    };
    wait_for(timeline.gpus, least.gpus);
    wait_for(timeline.cores, least.cores);
    wait_for(timeline.memory, least.memory);
    if (const auto* closed =
            calendar_->obstacle(demand.shape(), node, node + 1, start, grid.after(start, stay.longest)))
      start = closed->until;
    if (start != tried) continue;
    if (!demand.is_intricate() ||
        !is_nothing(demand.supply(cluster_.class_of_node(node), room_for(demand, node, stay, start))))
      return start;
    start = next_rise(node, start);
  }
  return kNever;
}

Seconds NodePlan::next_rise(NodeId node, Seconds time) const {
  const Timeline& timeline = nodes_[node];
  Seconds next =
      std::min({timeline.cores.next_rise(time), timeline.memory.next_rise(time), timeline.gpus.next_rise(time)});
  for (const Profile& profile : timeline.others) next = std::min(next, profile.next_rise(time));
  for (const Tenant& tenant : timeline.tenants) next = tenant.end > time ? std::min(next, tenant.end) : next;
  for (const Calendar::Entry& entry :
       calendar_->reserves_cores() ? calendar_->around(time, next) : std::span<const Calendar::Entry>()) {
    if (entry.from > next) break;
    if (entry.cores > 0 && entry.until > time) next = std::min(next, entry.until);
  }
  return next;
}

Seconds NodePlan::earliest_gain(const Demand& demand, Demand::Zone zone, Stay stay, Seconds from, Seconds before,
                                std::uint64_t version) const {
  Seconds first = kNever;
  for (const ClassId id : zone) {
    const Room least = demand.least(id);
    for (NodeId node = cluster_.first_node(id); node < cluster_.first_node(id + 1) && first > from; ++node) {
      if (nodes_[node].gained_at <= version) continue;
      first = std::min(first, first_use(demand, node, least, stay, from, std::min(first, before)));
    }
  }
  return first;
}

// Time sweeps over the instants at which some node may supply more. Between them a node can only supply less, so the
// sum of the supplies last seen is an upper bound, and the nodes are asked again only when that sum is enough.
std::optional<Reservation> NodePlan::earliest(const Demand& demand, Demand::Zone zone, Stay stay, Seconds from,
                                              Seconds before) const {
  struct Seen {
    NodeId node;
    ClassId node_class;
    Demand::Supply supply{};
    Seconds next_look = kNever;
  };
  using Look = std::pair<Seconds, std::size_t>;
  std::vector<Seen> seen;
  std::priority_queue<Look, std::vector<Look>, std::greater<>> looks;
  Demand::Supply total{};
  const auto look_at = [&](std::size_t index, Seconds time) {
    Seen& one = seen[index];
    add_supply(total, -1, one.supply);
    one.supply = demand.supply(one.node_class, room_for(demand, one.node, stay, time));
    add_supply(total, 1, one.supply);
    const Seconds next = is_nothing(one.supply)
                             ? first_use(demand, one.node, demand.least(one.node_class), stay, time, before)
                             : next_rise(one.node, time);
    if (std::exchange(one.next_look, next) != next && next > time && next < before) looks.emplace(next, index);
  };

  for (const ClassId id : zone) {
    for (NodeId node = cluster_.first_node(id); node < cluster_.first_node(id + 1) && !demand.is_met_by(total);
         ++node) {
      seen.push_back({node, id});
      look_at(seen.size() - 1, from);
    }
  }
  Seconds start = from;
  while (!demand.is_met_by(total)) {
    if (looks.empty()) return std::nullopt;
    for (start = looks.top().first; !looks.empty() && looks.top().first == start;) {
      const std::size_t index = looks.top().second;
      looks.pop();
      look_at(index, start);
    }
    for (std::size_t index = 0; index < seen.size() && demand.is_met_by(total); ++index) {
      if (!is_nothing(seen[index].supply)) look_at(index, start);
    }
  }
  NodePicker picker(demand);
  for (const Seen& one : seen) {
    if (is_nothing(one.supply)) continue;
    if (picker.offer(one.node, one.node_class, room_for(demand, one.node, stay, start))) break;
  }
  auto [grant, nodes] = picker.finish().value();
  return Reservation{start, cluster_.grid().after(start, stay.duration), std::move(grant), std::move(nodes)};
}

}  // namespace egret
