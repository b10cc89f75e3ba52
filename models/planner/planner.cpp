#include "models/planner/planner.hpp"

#include <algorithm>
#include <utility>

namespace egret {

Planner::Planner(const Cluster& cluster)
    : cluster_(cluster), counting_(cluster), ends_(cluster), counts_(cluster), nodes_(cluster) {}

void Planner::on_arrival(const JobRequest& job, const Demand& demand) {
  for (const ClassId id : demand.classes()) by_node_ = by_node_ || !counting_.admit(job, id);
}

void Planner::on_start(const RunningJob& job, Seconds estimate, const Reservation* reserved) {
  ends_.add(job, estimate);
  for (const auto& head : heads_) head->shadow.follow(job, 1);
  if (planning_ == Planning::kNone) return;
  const Reservation held = holding_of(job, now_);
  if (reserved != nullptr) {
    if (reserved->end == held.end && reserved->grant == held.grant && reserved->nodes == held.nodes &&
        reserved->draw == held.draw)
      return;
    if (job.start > now_) --planned_revision_;  // Its nodes must wake, so it may be in the next reservation's way.
    release(*job.request, *reserved);           // A spread job may not need the slowest class that it was planned for.
  }
  add(*job.request, held, -1);
}

void Planner::on_trial(const RunningJob& job, Seconds length) {
  ends_.add(job, length, /*is_firm=*/true);
  for (const auto& head : heads_) head->shadow.follow(job, 1);
  if (planning_ != Planning::kNone) add(*job.request, holding_of(job, now_), -1);
}

void Planner::on_finish(const RunningJob& job, Seconds now) {
  if (planning_ != Planning::kNone && ends_.end_of(job) > now) release(*job.request, holding_of(job, now));
  for (const auto& head : heads_) head->shadow.follow(job, -1);
  ends_.remove(job);
}

void Planner::release(const JobRequest& job, const Reservation& reservation) {
  add(job, reservation, 1);
  for (const NodeShare& share : reservation.nodes) nodes_.announce(share.node);
}

Reservation Planner::holding_of(const RunningJob& job, Seconds from) const {
  Reservation held{from, ends_.end_of(job), job.grant};
  held.draw = job.draw;
  if (planning_ != Planning::kByNode) return held;
  for_each_share(job, cluster_, [&](const NodeShare& share) { held.nodes.push_back(share); });
  return held;
}

void Planner::add(const JobRequest& job, const Reservation& reservation, int sign) {
  if (sign > 0) {
    counts_.release(job, reservation);
  } else {
    counts_.hold(job, reservation);
  }
  if (reservation.draw != 0) load_.add(reservation.start, reservation.end, sign * reservation.draw);
  if (planning_ != Planning::kByNode) return;
  for (const NodeShare& share : reservation.nodes) nodes_.add(share, reservation.start, reservation.end, sign);
}

bool Planner::has_room(const Demand& demand) const {
  return demand.first_of_zones([&](Demand::Zone zone) {
    if (!count_in(demand, zone)) return false;
    if (!by_node_) return true;
    if (is_loose(demand, zone)) return free_loose_cores(demand, zone[0]) >= demand.cores();
    Demand::Supply total{};
    return std::ranges::any_of(zone, [&](ClassId id) {
      return machine_->for_each_room(demand, id, -kNever, [&](NodeId /*node*/, const Room& free) {
        add_supply(total, 1, demand.supply(id, free));
        return demand.is_met_by(total);
      });
    });
  });
}

Planner::LooseCores& Planner::loose_cores(const Demand& demand, ClassId node_class) const {
  if (std::exchange(loose_at_, machine_->version()) != machine_->version()) loose_.clear();
  return loose_[{node_class, demand.memory_per_core()}];
}

int Planner::free_loose_cores(const Demand& demand, ClassId node_class) const {
  std::optional<int>& known = loose_cores(demand, node_class).free;
  if (known) return *known;
  int cores = 0;
  machine_->for_each_room(demand, node_class, -kNever, [&](NodeId /*node*/, const Room& free) {
    cores += demand.supply(node_class, free)[0];
    return false;
  });
  return known.emplace(cores);
}

bool Planner::fit(const Inquiry& asked, Allocation& place) const {
  return asked.demand.first_of_zones([&](Demand::Zone zone) {
    return count_in(asked.demand, zone, &place.grant) &&
           (!by_node_ || take_if_found(machine_->place_by_node(asked.demand, zone, asked.job.limit), place)) &&
           machine_->has_power(asked.job, place.grant);
  });
}

NodePlan::Stay Planner::stay_in(const Inquiry& asked, Demand::Zone zone) const {
  const ClassId slowest = cluster_.slowest_of(zone);
  return {cluster_.duration(asked.estimate, slowest), cluster_.duration(asked.job.limit, slowest)};
}

/// The lowest nodes that are free now and in the plan, and that spare the heads at risk.
std::optional<Allocation> Planner::pick_in(const Inquiry& asked, Demand::Zone zone, ClassSet at_risk) const {
  // A search that fails has looked at every node with room, and so has found the most that such a job can have.
  const bool is_shared = at_risk != 0 && planning_ == Planning::kNone && is_loose(asked.demand, zone);
  int* const most = is_shared ? &loose_cores(asked.demand, zone[0]).sparing : nullptr;
  if (is_shared && asked.demand.cores() > *most) return std::nullopt;
  const NodePlan::Stay stay = stay_in(asked, zone);
  NodePicker picker(asked.demand);
  for (const ClassId id : zone) {
    const auto spared =
        std::ranges::find_if(heads(), [&](const auto& head) { return contains(head->classes & at_risk, id); });
    const auto take = [&](NodeId node, const Room& free) {
      if (spared == heads().end()) return picker.offer(node, id, free);
      (*spared)->shadow.offer_spare(picker, node, id, free);
      return picker.is_complete();
    };
    const auto offer = [&](NodeId node, const Room& free) {
      return planning_ == Planning::kByNode ? take(node, nodes_.room_for(asked.demand, node, stay, now_).at_most(free))
                                            : take(node, free);
    };
    if (machine_->for_each_room(asked.demand, id, cluster_.grid().after(now_, stay.longest), offer)) break;
  }
  for (const auto& head : heads()) {
    if ((head->classes & at_risk) != 0) head->shadow.forget();
  }
  if (is_shared && !picker.is_complete()) *most = asked.demand.cores() - picker.missing_cores();
  return picker.finish();
}

bool Planner::has_planned_power(const JobRequest& job, const Grant& grant, Seconds end) const {
  if (power_ == nullptr || planning_ == Planning::kNone) return true;
  const PowerClaim claim = power_->claim(job, grant, job.limit);
  return power_->fits({claim.draw, end - now_}, now_, load_) || power_->is_hopeless(claim, now_);
}

bool Planner::is_unreserved(const RunningJob& job, Seconds from, Seconds end) const {
  if (planning_ == Planning::kByCount && !counts_.has_room(*job.request, job.grant, from, end)) return false;
  const auto is_free = [&](const NodeShare& share) {
    const Room free = nodes_.least(share.node, from, end);
    return free.holds(share.room) && free.tenancy.admits(job.request->shape);
  };
  if (planning_ == Planning::kByNode && !std::ranges::all_of(shares_of(job, cluster_), is_free)) return false;
  return has_planned_power(*job.request, job.grant, end);
}

void Planner::plan_afresh() {
  ends_.correct(now_);
  planning_ = by_node_ ? Planning::kByNode : Planning::kByCount;
  planned_revision_ = ends_.revision();
  counts_.rebuild(*dispatcher_, ends_);
  if (by_node_) nodes_.rebuild(*dispatcher_, ends_);
  if (power_ != nullptr) load_ = ends_.load();
}

bool Planner::correct_plan() {
  ends_.correct(now_);
  counts_.forget_before(now_);
  nodes_.forget_before(now_);
  load_.forget_before(now_);
  return planning_ == Planning::kNone || ends_.revision() != planned_revision_;
}

Reservation Planner::earliest(const Inquiry& asked, Seconds from) const {
  while (true) {
    Reservation room = earliest_room(asked, from);
    if (power_ == nullptr || room.start == kNever) return room;
    const PowerClaim claim = power_->claim(asked.job, room.grant, asked.job.limit);
    if (power_->is_hopeless(claim, now_)) return room;
    from = power_->earliest(claim, room.start, load_);
    if (from == kNever) return {};
    room.draw = claim.draw;
    if (from == room.start) return room;
  }
}

Reservation Planner::earliest_room(const Inquiry& asked, Seconds from) const {
  if (planning_ == Planning::kByNode) return earliest_by_node(asked, from, kNever, 0);
  const Demand& demand = asked.demand;
  if (demand.spans_classes()) return counts_.earliest_spread(asked.job, demand, asked.estimate, from);
  Reservation best;
  for (const ClassId id : demand.classes()) {
    const Seconds start =
        counts_.earliest_in(demand, id, cluster_.duration(asked.estimate, id), from, kNever, best.start);
    if (start < best.start) best = {start, cluster_.end_time(start, asked.estimate, id), {{id, demand.cores_in(id)}}};
  }
  return best;
}

/// A fit that starts before `before`. A job that has searched before looks only where room has been gained since.
Reservation Planner::earliest_by_node(const Inquiry& asked, Seconds from, Seconds before,
                                      std::uint64_t searched_at) const {
  const Demand& demand = asked.demand;
  Reservation best;
  const auto search = [&](Demand::Zone zone) {
    const NodePlan::Stay stay = stay_in(asked, zone);
    Seconds first = from;
    if (!demand.spans_classes()) first = counts_.earliest_in(demand, zone[0], stay.duration, from, kNever, before);
    if (first < before && searched_at > 0) first = nodes_.earliest_gain(demand, zone, stay, first, before, searched_at);
    if (first >= before) return false;
    // The machine's index finds a place now without a look at every node.
    if (auto allocation = first == now_ ? pick_in(asked, zone) : std::nullopt) {
      best = {now_, cluster_.grid().after(now_, stay.duration), allocation->grant, std::move(allocation->nodes)};
    } else if (auto later = nodes_.earliest(demand, zone, stay, first, before)) {
      best = *std::move(later);
    }
    before = std::min(before, best.start);
    return before == from;
  };
  if (demand.spans_classes()) {
    for (const std::vector<ClassId>& zone : demand.zones_by_speed()) {
      if (search(zone)) break;
    }
  } else {
    demand.first_of_zones(search);
  }
  return best;
}

/// Most reservations cannot, which this finds out without touching the plan.
bool Planner::could_move_up(const Inquiry& asked, Seconds from, const Reservation& held) const {
  if (held.start <= from || held.searched_at == nodes_.version()) return false;
  if (held.start == kNever || asked.demand.spans_classes()) return true;
  return std::ranges::any_of(asked.demand.classes(), [&](ClassId id) {
    const Seconds held_from = held.grant[0].node_class == id ? held.start : kNever;
    const Seconds duration = cluster_.duration(asked.estimate, id);
    return counts_.earliest_in(asked.demand, id, duration, from, held_from, held.start) < held.start;
  });
}

void Planner::move_up(const Inquiry& asked, Seconds from, Reservation& reservation) {
  if (power_ != nullptr) {  // Watts that are freed on any node may let it move, so there is no shortcut.
    add(asked.job, reservation, 1);
    if (Reservation found = earliest(asked, from); found.start < reservation.start) reservation = std::move(found);
    return add(asked.job, reservation, -1);
  }
  if (planning_ != Planning::kByNode)
    return counts_.move_up(asked.job, asked.demand, asked.estimate, from, reservation);
  if (could_move_up(asked, from, reservation)) {
    add(asked.job, reservation, 1);
    Reservation better = earliest_by_node(asked, from, reservation.start, reservation.searched_at);
    if (better.start < reservation.start) {
      for (const NodeShare& share : reservation.nodes) nodes_.announce(share.node);
      reservation = std::move(better);
    }
    add(asked.job, reservation, -1);
  }
  reservation.searched_at = nodes_.version();
}

void Planner::hold_by_node(const Inquiry& asked, Reservation& reservation) {
  if (reservation.start == kNever) return;
  Reservation named{reservation.start, reservation.end, reservation.grant};
  named.draw = reservation.draw;
  const NodePlan::Stay stay{named.end - named.start, 0};
  for (const ClassShare& share : reservation.grant) {
    // Its part in this class is a job of its own: so many cores, or so many whole nodes.
    JobRequest part = asked.job;
    part.cores = share.cores;
    JobShape shape = part.shape_or_plain();
    if (const int nodes = asked.demand.nodes(); nodes > 0) {
      shape.nodes = share.cores / asked.demand.slice(share.node_class).cores;
      shape.gpus = shape.gpus / nodes * shape.nodes;
      part.cores = asked.job.cores / nodes * shape.nodes;
      part.shape = &shape;
    }
    const Demand::Zone zone(&share.node_class, 1);
    const auto found = nodes_.earliest(Demand(part, cluster_, zone), zone, stay, named.start, kNever);
    if (!found || found->start > named.start) {  // The counted plan was wrong already.
      reservation = {};
      return move_up(asked, now_, reservation);
    }
    named.nodes.insert(named.nodes.end(), found->nodes.begin(), found->nodes.end());
  }
  reservation = std::move(named);
  add(asked.job, reservation, -1);
}

}  // namespace egret
