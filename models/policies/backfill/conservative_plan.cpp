// How conservative backfilling makes its reservations, and moves them up.

#include "models/policies/backfill/conservative.hpp"

namespace egret {

void Conservative::reserve(Planned& planned, Seconds from) {
  planner_.move_up(planned.inquiry(), std::max(from, planned.tried_until.value_or(from)), planned.reservation);
}

void Conservative::sort_queue() {
  std::ranges::sort(queue_, {}, [&](const Planned& planned) {
    Cohort alone{.oldest = planned.job, .estimate = Estimate::of(*planned.job, planned.estimate)};
    return std::tuple(-tier_of(*planned.job), -ranking_.rank(kQueueOrder, alone).score, planned.place,
                      planned.job->submit, planned.job->id);
  });
}

/// Each job in turn takes its earliest fit. Where cores are counted, a job like the one before it can beat that one's
/// fit only by using its own reservation. So its search starts late, and is not needed at all if both held the same
/// one and that one stayed.
void Conservative::compress() {
  if (has_bursts_ && !terms_.preempts) couple_bursts();
  const Planned* previous = nullptr;
  bool previous_stayed = false;
  for (Planned& planned : queue_) {
    if (planned.train) {
      planned.move_train_up(planner_, now_);
      previous = nullptr;
      continue;
    }
    const Reservation& held = planned.reservation;
    const Seconds start = held.start;
    if (names_nodes_ || previous == nullptr || previous->burst != planned.burst || start == kNever) {
      reserve(planned, now_);
    } else if (!previous_stayed || previous->reservation.start != start || previous->reservation.grant != held.grant) {
      reserve(planned,
              std::max(now_, std::min(previous->reservation.start, cluster_.grid().snap(start - (held.end - start)))));
    }
    previous = &planned;
    previous_stayed = held.start == start;
  }
}

void Conservative::couple_bursts() {
  Planned* leader = nullptr;
  for (Planned& planned : queue_) {
    if (leader != nullptr && leader->burst == planned.burst && planner_.plans_waves(*planned.burst) &&
        leader->couple(planned)) {
      planned.job = nullptr;
    } else {
      leader = &planned;
    }
  }
  drop_those_gone();
}

void Conservative::drop_those_gone() {
  std::erase_if(queue_, [](const Planned& planned) { return planned.job == nullptr; });
}

/// A burst at the back of the queue reserves only as far as the other jobs' reservations reach. The rest of it can be
/// in nobody's way until another job arrives, so a long array costs no more than a short one. Counted in one class,
/// this changes no start.
void Conservative::plan_arrivals() {
  std::optional<Seconds> horizon;
  while (!rest_.empty() && std::ssize(queue_) + std::ssize(unplanned_) < depth_) {
    Cohort& next = ranking_.first_of(rest_);
    unplanned_.push_back({next.oldest, std::make_shared<Demand>(*next.demand), next.estimate.run_time, {}});
    rest_.pop(next);
  }
  for (; !unplanned_.empty(); unplanned_.pop_front()) {
    const auto& burst = unplanned_.back().burst;
    if (!queue_.empty() && queue_.back().burst == burst && (names_nodes_ || burst->classes().size() == 1)) {
      if (!horizon) horizon = last_end_before(*burst);
      if (const Seconds start = queue_.back().last_wave().start; start > now_ && start >= *horizon) return;
    }
    // The planner hears of the job only now, so that it cannot change how an earlier one is planned.
    planner_.on_arrival(*unplanned_.front().job, *unplanned_.front().burst);
    name_nodes_if_needed();
    reserve(queue_.emplace_back(std::move(unplanned_.front())), now_);
  }
}

Seconds Conservative::last_end_before(const Demand& burst) const {
  Seconds end = now_;
  for (const Planned& planned : queue_) {
    if (planned.burst.get() != &burst) end = std::max(end, planned.last_wave().end);
  }
  return end;
}

/// Begins a new plan, and returns the jobs by their starts in the old one.
std::vector<Planned*> Conservative::clear_plan() {
  planner_.plan_afresh();
  names_nodes_ = planner_.works_by_node();
  for (Planned& planned : std::exchange(queue_, {})) std::move(planned).uncouple_into(queue_);
  auto order = map_to_vector(queue_, [](Planned& planned) { return &planned; });
  std::ranges::stable_sort(order, {}, [](const Planned* planned) { return planned->reservation.start; });
  return order;
}

/// After a late start, a failure or an estimate that ran out, the jobs reserve again in their planned order.
void Conservative::plan_again() {
  for (Planned* planned : clear_plan()) {
    planned->reservation = {};
    reserve(*planned, now_);
  }
  plan_is_broken_ = false;
  room_was_freed_ = false;
}

/// Once a job has come for which counting is not exact, the reservations get nodes. They keep their times.
void Conservative::name_nodes_if_needed() {
  if (planner_.works_by_node() == names_nodes_) return;
  for (Planned* planned : clear_plan()) planner_.hold_by_node(planned->inquiry(), planned->reservation);
}

}  // namespace egret
