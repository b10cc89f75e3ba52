#include "models/replay/site_bookings.hpp"

#include <algorithm>

#include "models/site/admission.hpp"

namespace egret {
namespace {

bool names_reservation(const JobRequest& job) { return !job.shape_or_plain().reservation.empty(); }

}  // namespace

SiteBookings::SiteBookings(Replay& replay, const Site& site)
    : replay_(replay),
      site_(site),
      jobs_name_reservations_(std::ranges::any_of(replay.workload().jobs, names_reservation, &Job::request)) {
  std::vector<Calendar::Entry> entries;
  for (int id = 0; id < std::ssize(site.reservations); ++id) {
    const Seconds from = replay.workload().from_log_clock(site.reservations[id].from);
    const Seconds until = replay.workload().from_log_clock(site.reservations[id].until);
    if (until <= replay.now()) continue;
    for (const auto& [first, end] : site.reservations[id].nodes) entries.push_back({id, first, end, from, until});
  }
  Calendar calendar(std::move(entries));
  for (int id = 0; id < std::ssize(site.reservations); ++id) {
    if (is_on_request(id)) calendar.fence_in(id, replay.machine().cluster().node_count(), replay.now());
  }
  for (const Calendar::Entry& entry : calendar.entries()) {
    if (entry.is_fence || entry.from <= replay.now()) continue;
    // Twice, so that it comes after the other timers of that instant, at which jobs may end.
    replay.clock().at(entry.from, [this, entry] { replay_.clock().at(entry.from, [this, entry] { clear(entry); }); });
  }
  replay.set_calendar(std::move(calendar));
}

/// A job that was slowed, or that outlives its limit, may still be there.
void SiteBookings::clear(const Calendar::Entry& entry) {
  const Cluster& cluster = replay_.machine().cluster();
  const CoreRange closed{cluster.node_cores(entry.first).begin, cluster.node_cores(entry.end - 1).end};
  const auto is_in_the_way = [&](const RunningJob& job) {
    return overlaps(job.cores, closed) && entry.is_closed_to(job.request->shape, entry.from, entry.until);
  };
  evicted_ += replay_.evict(is_in_the_way, "it ran late, into a reservation");
}

void SiteBookings::grant(JobRequest& job) {
  std::vector<int> own;
  bool names_unknown = names_reservation(job);
  for (int id = 0; id < std::ssize(site_.reservations); ++id) {
    const AdvanceReservation& reservation = site_.reservations[id];
    const bool is_named = names_reservation(job) && job.shape->reservation == reservation.name;
    const bool is_owner = (job.user && std::ranges::count(reservation.users, site_.user_of(job)) > 0) ||
                          (job.shape != nullptr && std::ranges::count(reservation.accounts, job.shape->account) > 0);
    if (is_on_request(id) ? is_named : is_owner) own.push_back(id);
    names_unknown = names_unknown && !is_named;
  }
  naming_unknown_ += names_unknown ? 1 : 0;
  if (own.empty()) return;
  reshape(job, replay_.workload().shapes, [&](JobShape& shape) { shape.reservations = std::move(own); });
}

void SiteBookings::on_start(const JobRequest& job) {
  if (!names_reservation(job)) return;
  const auto has_ended = [&](int id) {
    return is_on_request(id) && replay_.workload().from_log_clock(site_.reservations[id].until) <= replay_.now();
  };
  if (std::ranges::any_of(job.shape->reservations, has_ended)) started_after_end_.insert(job.id);
}

void SiteBookings::report(Outcome& outcome) const {
  if (naming_unknown_ > 0) {
    outcome.notices.push_back(
        fmt::format("{} jobs name a reservation that the site does not have, and ran as if they named none; give it in "
                    "site.reservations",
                    naming_unknown_));
  }
  if (!started_after_end_.empty()) {
    outcome.notices.push_back(fmt::format("{} jobs had not started when their reservation ended, and ran outside it",
                                          started_after_end_.size()));
  }
  if (evicted_ > 0) {
    outcome.notices.push_back(
        fmt::format("{} times a job ran late, into a reservation, and was stopped and queued again", evicted_));
  }
  const Seconds origin = replay_.workload().origin;
  const Seconds first = origin + replay_.workload().jobs.front().request.submit;
  for (const AdvanceReservation& reservation : site_.reservations) {
    if (reservation.until > first && reservation.from < origin + replay_.now()) continue;
    outcome.notices.push_back(
        fmt::format("the reservation {} lies outside the run, which lasts from {} to {} s on the log's clock",
                    quote(reservation.name), first, origin + replay_.now()));
  }
  for (const Calendar::Entry& entry : replay_.machine().calendar().entries()) {
    if (entry.is_fence) continue;
    outcome.files.try_emplace("reservations.csv", "reservation,first_node,last_node,from,until,on_request\n")
        .first->second += fmt::format("{},{},{},{},{},{:d}\n", entry.id, entry.first, entry.end - 1,
                                      origin + entry.from, origin + entry.until, is_on_request(entry.id));
  }
}

}  // namespace egret
