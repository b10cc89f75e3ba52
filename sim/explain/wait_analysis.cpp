#include "sim/explain/wait_analysis.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "sim/explain/room_for_job.hpp"

namespace egret {
namespace {

/// The resolution of jobs.csv, with room for its rounding.
constexpr Seconds kSameInstant = 2e-6;

std::vector<Involvement> ranked(std::vector<Involvement> parts) {
  std::erase_if(parts, [](const Involvement& part) { return part.time <= kSameInstant; });
  std::ranges::stable_sort(parts, std::greater{}, &Involvement::amount);
  return parts;
}

/// Goes through the other jobs' submissions, starts and ends from a job's admission until it was chosen.
class WaitReplay {
 public:
  WaitReplay(const PastSchedule& schedule, const PastJob& job)
      : schedule_(schedule), job_(job), room_(schedule, job.request), now_(job.admitted) {}

  WaitAnalysis run() && {
    for (const auto& [time, step, other] : events()) {
      advance_to(time);
      if (other != nullptr) apply(step, *other);
    }
    advance_to(job_.granted);
    analysis_.core_holders = ranked(std::move(analysis_.core_holders));
    analysis_.memory_holders = ranked(std::move(analysis_.memory_holders));
    analysis_.gpu_holders = ranked(std::move(analysis_.gpu_holders));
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
    const PastJob* job;  ///< Null where only the calendar changes what fits.
  };

  /// How long each resource has been short so far.
  struct Shortages {
    Seconds cores;
    Seconds memory;
    Seconds gpus;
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
    std::ranges::for_each(schedule_.lost_attempts, add);
    for (const Calendar::Entry& entry : schedule_.calendar.entries()) {
      events.push_back({std::min(entry.until, job_.granted), Step::kEnded, nullptr});
      for (ClassId id = 0; id < schedule_.cluster.class_count(); ++id) {
        const Seconds last_start = entry.from - schedule_.cluster.duration(job_.request.limit, id);
        events.push_back({std::min(last_start, job_.granted), Step::kEnded, nullptr});
      }
    }
    std::ranges::stable_sort(events, {}, &Event::time);
    return events;
  }

  Seconds& time_of(WaitCause cause) { return analysis_.time_by_cause[static_cast<std::size_t>(cause)]; }
  Shortages shortages() {
    return {time_of(WaitCause::kCores) + time_of(WaitCause::kClasses) + time_of(WaitCause::kNodes),
            time_of(WaitCause::kMemory), time_of(WaitCause::kGpus)};
  }

  void advance_to(Seconds time) {
    if (time <= now_) return;
    const Seconds span = time - std::exchange(now_, time);
    if (own_attempts_ > 0) {
      time_of(WaitCause::kLostAttempt) += span;
    } else if (const auto shortage = room_.shortage(time - span / 2)) {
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
    if (other.name == job_.name && other.attempts < job_.attempts) {
      if (step != Step::kSubmitted) own_attempts_ += step == Step::kChosen ? 1 : -1;
    } else if (step == Step::kSubmitted) {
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
    const Shortages held{shortages().cores - before.cores, shortages().memory - before.memory,
                         shortages().gpus - before.gpus};
    if (cores > 0) analysis_.core_holders.push_back({&other, held.cores, cores * held.cores});
    if (bytes > 0) analysis_.memory_holders.push_back({&other, held.memory, bytes * held.memory});
    if (const int gpus = other.request.gpus(); cores > 0 && gpus > 0)
      analysis_.gpu_holders.push_back({&other, held.gpus, gpus * held.gpus});
  }

  const PastSchedule& schedule_;
  const PastJob& job_;
  RoomForJob room_;
  Seconds now_;
  int own_attempts_ = 0;  ///< Earlier ones that are running.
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
