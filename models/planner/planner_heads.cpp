// What may start beside the blocked heads of a pass.

#include "models/planner/planner.hpp"

namespace egret {
namespace {

ClassSet class_set_of(const Grant& grant) {
  ClassSet classes = 0;
  for (const ClassShare& share : grant) classes |= class_bit(share.node_class);
  return classes;
}

}  // namespace

void Planner::protect(const Inquiry& head) {
  for (auto& [kind, cores] : loose_) cores = {cores.free};
  ends_.correct(now_);
  planning_ = Planning::kNone;
  head_count_ = 0;
  claimed_ = 0;
  add_head(head);
}

void Planner::protect_too(const Inquiry& head) {
  if (!competes(head.demand)) return add_head(head);
  const ClassSet classes = head.demand.class_set();
  claimed_ |= classes;
  for (const auto& earlier : heads()) {
    if (!earlier->is_planned && (power_ != nullptr || (earlier->classes & classes) != 0)) add_to_plan(*earlier);
  }
  Reservation reservation;
  move_up(head, now_, reservation);
}

void Planner::add_head(const Inquiry& asked) {
  on_arrival(asked.job, asked.demand);
  if (head_count_ == heads_.size()) heads_.push_back(std::make_unique<Head>(Head{Shadow(ends_)}));
  Head& head = *heads_[head_count_++];
  head.job = &asked.job;
  head.estimate = asked.estimate;
  claimed_ |= head.classes = asked.demand.class_set();
  head.is_planned = false;
  head.shadow.protect(asked.demand, by_node_, *dispatcher_);
  if (power_ != nullptr) head.shadow.claim_power(power_->most_claim(asked.demand, asked.job.limit), now_);
  head.time = head.shadow.time();

  // A shadow knows nothing of the calendar, so where that matters the head gets named nodes.
  const Calendar& calendar = machine_->calendar();
  const auto is_obstructed = [&](ClassId id) {
    const Seconds end = cluster_.end_time(std::max(head.time, now_), asked.job.limit, cluster_.by_speed().back());
    return calendar.obstacle(asked.job.shape, cluster_.first_node(id), cluster_.first_node(id + 1), now_, end, true) !=
           nullptr;
  };
  head.has_shadow = calendar.empty() || std::ranges::none_of(asked.demand.classes(), is_obstructed);
  if (!head.has_shadow) head.time = add_to_plan(head);
}

Seconds Planner::add_to_plan(Head& head) {
  if (planning_ == Planning::kNone) plan_afresh();
  head.is_planned = true;
  Reservation reservation;
  move_up({*head.job, head.shadow.head(), head.estimate}, now_, reservation);
  return reservation.start;
}

Seconds Planner::shadow_time(ClassSet classes) const {
  for (const auto& head : heads()) {
    if (power_ != nullptr || (head->classes & classes) != 0) return head->time;
  }
  return kNever;
}

ClassSet Planner::at_risk_by(Seconds end) const {
  ClassSet classes = 0;
  for (const auto& head : heads()) classes |= head->has_shadow && end > head->time ? head->classes : 0;
  return classes;
}

bool Planner::spares_nodes(const JobRequest& job, const Allocation& allocation, ClassSet at_risk) {
  const ClassSet taken = class_set_of(allocation.grant) & at_risk;
  return std::ranges::all_of(heads(), [&](const auto& head) {
    if ((head->classes & taken) == 0) return true;
    if (head_count_ > 1) ends_.pass_until(head->shadow.time());  // The shadows share that cursor.
    return head->shadow.spares_head(job, allocation);
  });
}

bool Planner::place_beside_head(const Inquiry& asked, Demand::Zone zone, bool only_safe, Allocation& place,
                                bool& is_safe) {
  if (!count_in(asked.demand, zone, &place.grant)) return false;
  // Where its nodes change neither its end nor its draw, one search will do: it takes the lowest if those are safe.
  if (by_node_ && only_safe && is_loose(asked.demand, zone) && planning_ != Planning::kByCount && power_ == nullptr &&
      !machine_->has_slept()) {
    const ClassSet at_risk = at_risk_by(cluster_.end_time(now_, asked.estimate, zone[0])) & class_bit(zone[0]);
    return is_safe = take_if_found(pick_in(asked, zone, at_risk), place);
  }
  if (by_node_ && !take_if_found(pick_in(asked, zone), place)) return false;
  if (!machine_->has_power(asked.job, place.grant)) return false;
  const Seconds end =
      cluster_.end_time(now_ + machine_->wake_time(place), asked.estimate, cluster_.slowest_class(place.grant));
  if (planning_ == Planning::kByCount && !counts_.has_room(asked.job, place.grant, now_, end)) return false;
  if (power_ != nullptr && !has_planned_power(asked.job, place.grant, end)) return false;
  const ClassSet at_risk = at_risk_by(end);
  is_safe =
      at_risk == 0 || (spares_power(asked.job, place.grant, end) &&
                       (spares_nodes(asked.job, place, at_risk) ||
                        (by_node_ && take_if_found(pick_in(asked, zone, at_risk), place) &&
                         machine_->has_power(asked.job, place.grant) && spares_power(asked.job, place.grant, end))));
  return true;
}

bool Planner::keep_beside_head(const RunningJob& job, Seconds estimate, Allocation& place, bool& is_safe) {
  place.grant = job.grant;
  if (by_node_) place.nodes = shares_of(job, cluster_);
  const Seconds end = cluster_.end_time(job.start, estimate, job.slowest_class);
  if (!is_unreserved(job, now_, end)) return false;
  const ClassSet at_risk = at_risk_by(end);
  is_safe = at_risk == 0 || (spares_power(*job.request, job.grant, end) && spares_nodes(*job.request, place, at_risk));
  return is_safe || shadow_time(class_set_of(job.grant)) > now_;  // A head that can start now is not put at risk.
}

}  // namespace egret
