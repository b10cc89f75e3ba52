#include "models/replay/running_jobs.hpp"

#include <algorithm>

namespace egret {

RunningJob& RunningJobs::add(const JobRequest& job) {
  if (free_slots_.empty()) {
    free_slots_.push_back(static_cast<std::uint32_t>(slots_.size()));
    slots_.push_back(std::make_unique<Slot>());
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
  ends_.push_back({time, job.request->id, static_cast<std::uint32_t>(job.slot), slots_[job.slot]->use});
  std::push_heap(ends_.begin(), ends_.end());
}

void RunningJobs::cancel_end(const RunningJob& job) {
  ++slots_[job.slot]->use;
  drop_cancelled();
}

RunningJob* RunningJobs::pop_first() {
  RunningJob* const job = &slots_[ends_.front().slot]->job;
  drop_first();
  drop_cancelled();
  return job;
}

/// As std::pop_heap, whose branch between two children is mispredicted every other time.
void RunningJobs::drop_first() {
  const std::ptrdiff_t last = std::ssize(ends_) - 1;
  std::ptrdiff_t hole = 0;
  for (std::ptrdiff_t child = 1; child < last; child = 2 * hole + 1) {
    child += static_cast<std::ptrdiff_t>(ends_[child] < ends_[child + 1]);
    ends_[hole] = ends_[child];
    hole = child;
  }
  ends_[hole] = ends_[last];
  if (hole < last) std::push_heap(ends_.begin(), ends_.begin() + hole + 1);
  ends_.pop_back();
}

void RunningJobs::drop_cancelled() {
  while (!ends_.empty() && ends_.front().use != slots_[ends_.front().slot]->use) drop_first();
}

}  // namespace egret
