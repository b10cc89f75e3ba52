#pragma once

#include <set>

#include "models/replay/replay.hpp"
#include "models/site/site.hpp"

namespace egret {

/// Advance reservations: the machine's calendar, and which job may use which.
class Bookings {
 public:
  Bookings(Replay& replay, const Site& site);
  Bookings(const Bookings&) = delete;
  Bookings& operator=(const Bookings&) = delete;

  /// Fills in JobShape::reservations. Returns why the job can never run, if the reservations that float prevent it.
  std::optional<std::string> grant(JobRequest& job);
  void on_start(const JobRequest& job);
  void report(Outcome& outcome) const;

 private:
  std::vector<Calendar::Entry> entries_of(int id) const;
  void after_ends(Seconds time, const std::function<void()>& action);
  void end_jobs_of(const Calendar::Entry& window);
  void clear(const Calendar::Entry& entry);
  bool has_open_nodes(const JobRequest& job) const;
  bool is_on_request(int id) const { return jobs_name_reservations_ && site_.reservations[id].on_request; }

  Replay& replay_;
  const Site& site_;
  bool jobs_name_reservations_;
  std::int64_t naming_unknown_ = 0;
  std::int64_t evicted_ = 0;
  std::set<JobId> started_after_end_;
};

}  // namespace egret
