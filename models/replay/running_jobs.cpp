#include "models/replay/running_jobs.hpp"

#include <utility>

namespace egret {

RunningJob& RunningJobs::add(const JobRequest& job) {
  if (free_slots_.empty()) {
    free_slots_.push_back(static_cast<std::uint32_t>(slots_.size()));
    slots_.push_back(std::make_unique<Slot>());
    end_of_.push_back(kNoEnd);
    slots_.back()->job.slot = free_slots_.back();
  }
  Slot& slot = *slots_[free_slots_.back()];
  slot_of_[job.id] = free_slots_.back();
  free_slots_.pop_back();
  slot.position = all_.size();
  slot.job.request = &job;
  slot.job.cores.clear();
  slot.job.shares.clear();
  slot.job.rate = 1;
  all_.push_back(&slot.job);
  return slot.job;
}

void RunningJobs::remove(const RunningJob& job) {
  Slot& slot = *slots_[job.slot];
  cancel_end(job);
  slots_[all_.back()->slot]->position = slot.position;
  all_[slot.position] = all_.back();
  all_.pop_back();
  free_slots_.push_back(static_cast<std::uint32_t>(job.slot));
}

void RunningJobs::end_at(const RunningJob& job, Seconds time) {
  const bool is_new = end_of_[job.slot] == kNoEnd;
  if (is_new) ends_.emplace_back();
  fill(is_new ? ends_.size() - 1 : end_of_[job.slot], {time, job.request->id, static_cast<std::uint32_t>(job.slot)});
}

void RunningJobs::cancel_end(const RunningJob& job) {
  const std::uint32_t hole = std::exchange(end_of_[job.slot], kNoEnd);
  if (hole == kNoEnd) return;
  const End last = ends_.back();
  ends_.pop_back();
  if (hole < ends_.size()) fill(hole, last);
}

RunningJob* RunningJobs::pop_first() {
  RunningJob* const job = &slots_[ends_.front().slot]->job;
  cancel_end(*job);
  return job;
}

/// The hole sinks to a leaf with no branch between two children, which would be mispredicted every other time. Then it
/// rises to where `end` belongs.
void RunningJobs::fill(std::size_t hole, End end) {
  const auto move_in = [&](End moved, std::size_t next_hole) {
    end_of_[moved.slot] = static_cast<std::uint32_t>(hole);
    ends_[std::exchange(hole, next_hole)] = moved;
  };
  for (std::size_t child = 2 * hole + 1; child < ends_.size(); child = 2 * hole + 1) {
    child += ends_[std::min(child + 1, ends_.size() - 1)].is_before(ends_[child]) ? 1 : 0;
    move_in(ends_[child], child);
  }
  while (hole > 0 && end.is_before(ends_[(hole - 1) / 2])) move_in(ends_[(hole - 1) / 2], (hole - 1) / 2);
  move_in(end, hole);
}

}  // namespace egret
