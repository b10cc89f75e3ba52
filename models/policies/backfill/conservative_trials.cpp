// Trial runs under conservative backfilling.

#include "models/policies/backfill/conservative.hpp"

namespace egret {

/// Of jobs that hold a reservation.
void Conservative::begin_trials(Dispatcher& dispatcher) {
  for (Planned& planned : queue_) {
    auto gap = planned.tried_until ? std::nullopt
                                   : trials_->find_gap(planned.inquiry(), planned.reservation.start, dispatcher);
    if (!gap) continue;
    const RunningJob& job = carry_out(*planned.job, {*std::move(gap), planned.estimate}, dispatcher);
    planned.tried_until = trials_->begin(job, *planned.burst);
  }
  trials_->ask_for_pass(dispatcher);
}

/// A job keeps its reservation during its trial, and goes on if it delays no other.
void Conservative::review_trials(Dispatcher& dispatcher) {
  for (const RunningJob* job : trials_->take_due(now_)) {
    Planned& planned = *find(job->request->id);
    planned.tried_until.reset();
    planner_.release(*planned.job, planned.reservation);
    const bool goes_on = trials_->go_on(*job, planned.estimate, now_);
    planner_.hold(*planned.job, planned.reservation);
    goes_on ? forget(job->request->id) : trials_->stop(*job, dispatcher);
  }
}

std::vector<Planned>::iterator Conservative::find(JobId job) {
  return std::ranges::find(queue_, job, [](const Planned& planned) { return planned.job->id; });
}

/// A job that was on trial needs its reservation no longer.
void Conservative::forget(JobId job) {
  const auto planned = find(job);
  if (planned == queue_.end()) return;
  planner_.release(*planned->job, planned->reservation);
  leave(*planned);
  queue_.erase(planned);
  room_was_freed_ = true;
}

}  // namespace egret
