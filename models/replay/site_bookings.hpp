#pragma once

#include <set>

#include "models/replay/replay.hpp"
#include "models/site/site.hpp"

namespace egret {

/// The part of SiteGate that deals with advance reservations: the machine's calendar, and which job may use which.
class SiteBookings {
 public:
  SiteBookings(Replay& replay, const Site& site);

  /// Fills in JobShape::reservations.
  void grant(JobRequest& job);
  void on_start(const JobRequest& job);
  void report(Outcome& outcome) const;

 private:
  void clear(const Calendar::Entry& entry);
  bool is_on_request(int id) const { return jobs_name_reservations_ && site_.reservations[id].on_request; }

  Replay& replay_;
  const Site& site_;
  bool jobs_name_reservations_;
  std::int64_t naming_unknown_ = 0;
  std::int64_t evicted_ = 0;
  std::set<JobId> started_after_end_;
};

}  // namespace egret
