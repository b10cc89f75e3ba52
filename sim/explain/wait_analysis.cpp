#include "sim/explain/wait_analysis.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

namespace egret {
namespace {

/// The resolution of jobs.csv, with room for its rounding.
constexpr Seconds kSameInstant = 2e-6;

/// What one job could have had, as other jobs come and go.
class RoomForJob {
 public:
  RoomForJob(const Cluster& cluster, const JobRequest& job) : cluster_(cluster), job_(job), homes_(cluster.homes(job)) {
    for (ClassId id = 0; id < cluster.class_count(); ++id) {
      free_cores_.push_back(cluster.classes()[id].total_cores());
      usable_cores_.push_back(cluster.capacity(job, id));
    }
  }

  bool could_use(ClassId node_class) const { return homes_ == 0 || contains(homes_, node_class); }

  /// A sign of 1 takes the other job's cores and memory, and -1 gives them back.
  void add(const PastJob& other, int sign) {
    for (const CoreRange& range : other.cores) {
      const ClassId id = cluster_.class_of_core(range.begin);
      free_cores_[id] -= sign * range.size();
      if (!needs_memory_of(id)) continue;
      cluster_.for_each_node({&range, 1}, [&](NodeId node, int cores) {
        NodeUse& use = uses_[node];
        usable_cores_[id] -= node_supply(id, use);
        use.cores += sign * cores;
        use.memory += sign * cores * static_cast<double>(other.request.memory_per_core);
        usable_cores_[id] += node_supply(id, use);
      });
    }
  }

  /// Nothing if the job fits.
  std::optional<WaitCause> shortage() const {
    std::int64_t all_free = 0, all_usable = 0, most_free = 0, most_usable = 0;
    for (ClassId id = 0; id < cluster_.class_count(); ++id) {
      if (!could_use(id)) continue;
      const std::int64_t free = std::max<std::int64_t>(free_cores_[id], 0);
      const std::int64_t usable = std::min(free, usable_cores_[id]);
      all_free += free;
      all_usable += usable;
      most_free = std::max(most_free, free);
      most_usable = std::max(most_usable, usable);
    }
    const bool spans_classes = homes_ == 0;
    if (all_free < job_.cores) return WaitCause::kCores;
    if (!spans_classes && most_free < job_.cores) return WaitCause::kClasses;
    if ((spans_classes ? all_usable : most_usable) < job_.cores) return WaitCause::kMemory;
    return std::nullopt;
  }

 private:
  struct NodeUse {
    int cores = 0;
    double memory = 0;
  };

  bool needs_memory_of(ClassId id) const { return job_.memory_per_core > 0 && cluster_.classes()[id].memory; }

  int node_supply(ClassId id, NodeUse use) const {
    const NodeClass& nodes = cluster_.classes()[id];
    const double by_memory =
        (static_cast<double>(*nodes.memory) - use.memory) / static_cast<double>(job_.memory_per_core);
    return static_cast<int>(std::max(0.0, std::min<double>(nodes.cores - use.cores, by_memory)));
  }

  const Cluster& cluster_;
  const JobRequest& job_;
  ClassSet homes_;
  std::vector<std::int64_t> free_cores_;    ///< By class.
  std::vector<std::int64_t> usable_cores_;  ///< By class: those on nodes with the memory, where memory counts.
  std::map<NodeId, NodeUse> uses_;
};

std::vector<Involvement> ranked(std::vector<Involvement> parts) {
  std::erase_if(parts, [](const Involvement& part) { return part.time <= kSameInstant; });
  std::ranges::stable_sort(parts, std::greater{}, &Involvement::amount);
  return parts;
}

/// Goes through the other jobs' submissions, starts and ends from a job's admission until it was chosen.
class WaitReplay {
 public:
  WaitReplay(const PastSchedule& schedule, const PastJob& job)
      : schedule_(schedule), job_(job), room_(schedule.cluster, job.request), now_(job.admitted) {}

  WaitAnalysis run() && {
    for (const auto& [time, step, other] : events()) {
      advance_to(time);
      apply(step, *other);
    }
    advance_to(job_.granted);
    analysis_.core_holders = ranked(std::move(analysis_.core_holders));
    analysis_.memory_holders = ranked(std::move(analysis_.memory_holders));
    for (const auto& [id, time] : time_as_oldest_)
      analysis_.oldest_waiting.push_back({&schedule_.jobs[id], time, time});
    analysis_.oldest_waiting = ranked(std::move(analysis_.oldest_waiting));
    return std::move(analysis_);
  }

 private:
  enum class Step : std::uint8_t { kSubmitted, kChosen, kEnded };

  struct Event {
    Seconds time;
    Step step;
    const PastJob* job;
  };

  /// How long cores and memory have been short so far.
  struct Shortages {
    Seconds cores;
    Seconds memory;
  };

  /// What happened after the job was chosen is moved to that instant, so that every holder is accounted for.
  std::vector<Event> events() const {
    std::vector<Event> events;
    const auto add = [&](const PastJob& other) {
      if (&other == &job_ || other.finish <= now_ || other.admitted >= job_.granted) return;
      events.push_back({other.admitted, Step::kSubmitted, &other});
      events.push_back({std::min(other.granted, job_.granted), Step::kChosen, &other});
      events.push_back({std::min(other.finish, job_.granted), Step::kEnded, &other});
    };
    std::ranges::for_each(schedule_.jobs, add);
    std::ranges::for_each(schedule_.outages, add);
    std::ranges::stable_sort(events, {}, &Event::time);
    return events;
  }

  Seconds& time_of(WaitCause cause) { return analysis_.time_by_cause[static_cast<std::size_t>(cause)]; }
  Shortages shortages() {
    return {time_of(WaitCause::kCores) + time_of(WaitCause::kClasses), time_of(WaitCause::kMemory)};
  }

  void advance_to(Seconds time) {
    if (time <= now_) return;
    const Seconds span = time - std::exchange(now_, time);
    if (const auto shortage = room_.shortage()) {
      time_of(*shortage) += span;
    } else if (waiting_.empty()) {
      time_of(WaitCause::kAlone) += span;
    } else {
      const PastJob& oldest = schedule_.jobs[waiting_.begin()->second];
      time_of(oldest.is_ahead_of(job_) ? WaitCause::kEarlierJobs : WaitCause::kLaterJobs) += span;
      time_as_oldest_[oldest.request.id] += span;
    }
  }

  void apply(Step step, const PastJob& other) {
    const std::pair place(other.request.submit, other.request.id);
    if (step == Step::kSubmitted) {
      waiting_.insert(place);
    } else if (step == Step::kChosen) {
      waiting_.erase(place);
      room_.add(other, 1);
      shortages_when_chosen_[other.request.id] = shortages();
    } else {
      room_.add(other, -1);
      record_holder(other, shortages_when_chosen_[other.request.id]);
    }
  }

  void record_holder(const PastJob& other, Shortages before) {
    double cores = 0;
    for (const CoreRange& range : other.cores) {
      if (room_.could_use(schedule_.cluster.class_of_core(range.begin))) cores += range.size();
    }
    const double bytes = cores * static_cast<double>(other.request.memory_per_core);
    const Shortages held{shortages().cores - before.cores, shortages().memory - before.memory};
    if (cores > 0) analysis_.core_holders.push_back({&other, held.cores, cores * held.cores});
    if (bytes > 0) analysis_.memory_holders.push_back({&other, held.memory, bytes * held.memory});
  }

  const PastSchedule& schedule_;
  const PastJob& job_;
  RoomForJob room_;
  Seconds now_;
  std::set<std::pair<Seconds, JobId>> waiting_;
  std::map<JobId, Shortages> shortages_when_chosen_;
  std::map<JobId, Seconds> time_as_oldest_;
  WaitAnalysis analysis_;
};

}  // namespace

WaitAnalysis analyze_wait(const PastSchedule& schedule, const PastJob& job) {
  WaitAnalysis analysis = WaitReplay(schedule, job).run();
  analysis.time_by_cause[static_cast<std::size_t>(WaitCause::kSearch)] = job.start - job.granted;
  analysis.time_by_cause[static_cast<std::size_t>(WaitCause::kUserLimit)] = job.admitted - job.request.submit;
  const bool was_queued = job.granted > job.request.submit + kSameInstant;
  for (const PastJob& other : schedule.jobs) {
    if (&other == &job) continue;
    if (other.is_ahead_of(job) && other.granted > job.granted + kSameInstant) ++analysis.overtaken;
    if (job.is_ahead_of(other) && other.granted < job.granted - kSameInstant) {
      analysis.overtakers.push_back({&other, other.run_time(), other.run_time() * other.request.cores});
    }
    if (was_queued && std::abs(other.finish - job.granted) <= kSameInstant)
      analysis.ended_as_it_was_chosen.push_back(&other);
  }
  std::ranges::stable_sort(analysis.overtakers, std::greater{}, &Involvement::amount);
  return analysis;
}

}  // namespace egret
