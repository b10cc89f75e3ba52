#include "sim/explain/room_for_job.hpp"

#include <algorithm>

namespace egret {

RoomForJob::RoomForJob(const PastSchedule& schedule, const JobRequest& job)
    : machine_(schedule.cluster), job_(job), demand_(job, schedule.cluster) {
  machine_.set_calendar(schedule.calendar);
  JobShape shape{.nodes = demand_.nodes(), .exclusive = demand_.is_exclusive()};
  trials_[0] = {WaitCause::kNodes, shape};
  shape.gpus = job.gpus();
  trials_[1] = {WaitCause::kGpus, shape};
  trials_[2] = {WaitCause::kMemory, shape};
  shape.reservations = job.shape != nullptr ? job.shape->reservations : std::vector<int>();
  trials_[3] = {WaitCause::kCalendar, shape};
  for (Trial& trial : trials_) {
    const bool has_memory = trial.cause == WaitCause::kMemory || trial.cause == WaitCause::kCalendar;
    trial.demand =
        Demand({.cores = job.cores, .memory_per_core = has_memory ? job.memory_per_core : 0, .shape = &trial.shape},
               schedule.cluster);
  }
}

// As promises, since a job counts from when it was chosen, and its cores may then still have been another's.
void RoomForJob::add(const PastJob& other, int sign) {
  std::vector<NodeShare> shares;
  if (!machine_.rooms().empty()) {
    for_each_share(other.request, machine_.cluster(), other.cores,
                   [&](const NodeShare& share) { shares.push_back(share); });
  }
  const Grant grant = machine_.cluster().grant_of(other.cores);
  sign > 0 ? machine_.promise(other.request, grant, shares) : machine_.withdraw_promise(other.request, grant, shares);
}

std::optional<WaitCause> RoomForJob::shortage(Seconds now) {
  machine_.set_time(now);
  const auto free_in = [&](Demand::Pool pool) {
    std::int64_t cores = 0;
    for (const ClassId id : pool) cores += std::max(machine_.free_cores(id), 0);
    return cores;
  };
  if (free_in(demand_.classes()) < job_.cores) return WaitCause::kCores;
  if (!demand_.first_of_pools([&](Demand::Pool pool) { return free_in(pool) >= job_.cores; }))
    return WaitCause::kClasses;
  if (machine_.rooms().empty()) return std::nullopt;
  for (const Trial& trial : trials_) {
    // No entry of the calendar stands in the way of a job that ends before all time.
    const Seconds limit = trial.cause == WaitCause::kCalendar ? job_.limit : -kNever;
    const auto fits = [&](Demand::Pool pool) { return machine_.place_by_node(trial.demand, pool, limit); };
    if (!demand_.first_of_pools(fits)) return trial.cause;
  }
  return std::nullopt;
}

}  // namespace egret
