#include "models/replay/bookings.hpp"

#include <algorithm>

#include "models/site/admission.hpp"

namespace egret {
namespace {

bool names_reservation(const JobRequest& job) { return !job.shape_or_plain().reservation.empty(); }

}  // namespace

Bookings::Bookings(Replay& replay, const Site& site)
    : replay_(replay),
      site_(site),
      jobs_name_reservations_(std::ranges::any_of(replay.workload().jobs, names_reservation, &Job::request)) {
  std::vector<Calendar::Entry> entries;
  for (int id = 0; id < std::ssize(site.reservations); ++id) {
    const std::vector<Calendar::Entry> own = entries_of(id);
    entries.insert(entries.end(), own.begin(), own.end());
    if (!is_on_request(id) || site.reservations[id].is_flexible || site.reservations[id].is_magnetic ||
        site.reservations[id].floats_ahead)
      continue;
    std::ranges::copy_if(Calendar::fences_of(own, replay.machine().cluster().node_count()), std::back_inserter(entries),
                         [&](const Calendar::Entry& fence) { return fence.until > replay.now(); });
    for (std::size_t next = 0; next < own.size() && site.reservation_overrun < kNever; ++next) {
      if (next > 0 && own[next].from == own[next - 1].from) continue;
      after_ends(own[next].until + site.reservation_overrun, [this, window = own[next]] { end_jobs_of(window); });
    }
  }
  for (const Calendar::Entry& entry : entries) {
    if (entry.is_fence || entry.cores > 0 || entry.from <= replay.now()) continue;
    after_ends(entry.from, [this, entry] { clear(entry); });
  }
  replay.set_calendar(Calendar(std::move(entries)));
}

/// Twice, so that it comes after the other timers of that instant, at which jobs may end.
void Bookings::after_ends(Seconds time, const std::function<void()>& action) {
  replay_.clock().at(time, [this, time, action] { replay_.clock().at(time, action); });
}

void Bookings::end_jobs_of(const Calendar::Entry& window) {
  const auto is_in_it = [&](const RunningJob& job) {
    return job.start < window.until && std::ranges::count(job.request->shape_or_plain().reservations, window.id) > 0;
  };
  replay_.evict(is_in_it, "its reservation ended", JobState::kFailed);
}

std::vector<Calendar::Entry> Bookings::entries_of(int id) const {
  const AdvanceReservation& reservation = site_.reservations[id];
  std::vector<Calendar::Entry> once;
  for (auto [first, end] : reservation.nodes) {
    for (auto some = reservation.cores.lower_bound(first); some != reservation.cores.end() && some->first < end;
         ++some) {
      if (first < some->first) once.push_back({id, first, some->first, -kNever, kNever});
      first = some->first + 1;
      once.push_back({id, some->first, first, -kNever, kNever, false, some->second});
    }
    if (first < end) once.push_back({id, first, end, -kNever, kNever});
  }
  if (reservation.floats_ahead) return once;  // It is always there, and grant() lets short jobs in.

  std::vector<Calendar::Entry> entries;
  const auto add = [&](Seconds from, Seconds until) {
    for (Calendar::Entry entry : once) {
      entry.from = replay_.workload().from_log_clock(from);
      entry.until = replay_.workload().from_log_clock(until);
      if (entry.until > replay_.now()) entries.push_back(entry);
    }
  };
  add(reservation.from, reservation.until);
  for (const auto& [from, until] : reservation.repeats) add(from, until);
  return entries;
}

std::optional<std::string> Bookings::grant(JobRequest& job) {
  std::vector<int> own;
  bool names_unknown = names_reservation(job);
  bool has_cores = false;
  bool meets_floating = false;
  for (int id = 0; id < std::ssize(site_.reservations); ++id) {
    const AdvanceReservation& reservation = site_.reservations[id];
    const bool is_named = names_reservation(job) && job.shape->reservation == reservation.name;
    const bool is_owner = (job.user && std::ranges::count(reservation.users, site_.user_of(job)) > 0) ||
                          (job.shape != nullptr && std::ranges::count(reservation.accounts, job.shape->account) > 0);
    const bool may_use = is_on_request(id) ? is_named || (is_owner && reservation.is_magnetic) : is_owner;
    if (may_use || job.limit <= reservation.floats_ahead.value_or(0)) {
      own.push_back(id);
    } else {
      meets_floating = meets_floating || reservation.floats_ahead;
    }
    has_cores = has_cores || (may_use && !reservation.cores.empty());
    names_unknown = names_unknown && !is_named;
  }
  naming_unknown_ += names_unknown ? 1 : 0;
  const bool takes_side = replay_.machine().calendar().reserves_cores();
  if (!own.empty() || takes_side) {
    reshape(job, replay_.workload().shapes, [&](JobShape& shape) {
      shape.reservations = std::move(own);
      if (takes_side) shape.side = has_cores ? JobShape::Side::kInside : JobShape::Side::kOutside;
    });
  }
  if (!meets_floating || has_open_nodes(job)) return std::nullopt;
  return "its limit is too long for the nodes of a floating reservation, and the others are too few";
}

/// Once every reservation that ends has done so.
bool Bookings::has_open_nodes(const JobRequest& job) const {
  const Cluster& cluster = replay_.machine().cluster();
  const Calendar& calendar = replay_.machine().calendar();
  const Seconds time = std::max(calendar.last_opening(), replay_.now());
  const Demand demand(job, cluster);
  return demand.first_of_zones([&](Demand::Zone zone) {
    SupplyTotal total(demand);
    for (const ClassId id : zone) {
      for (NodeId node = cluster.first_node(id); node < cluster.first_node(id + 1); ++node) {
        if (calendar.obstacle(job.shape, node, node + 1, time, kNever) != nullptr) continue;
        total.add(id, 1,
                  calendar.narrowed(Room::of_idle(cluster.classes()[id]), job.shape, cluster, node, time, kNever));
        if (total.is_enough()) return true;
      }
    }
    return false;
  });
}

void Bookings::on_start(const JobRequest& job) {
  if (!names_reservation(job)) return;
  const auto has_ended = [&](int id) {
    const AdvanceReservation& own = site_.reservations[id];
    return is_on_request(id) && own.name == job.shape->reservation && !own.floats_ahead && !own.is_flexible &&
           replay_.workload().from_log_clock(own.last_end()) <= replay_.now();
  };
  if (std::ranges::any_of(job.shape->reservations, has_ended)) started_after_end_.insert(job.id);
}

void Bookings::report(Outcome& outcome) const {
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
  for (int id = 0; id < std::ssize(site_.reservations); ++id) {
    const AdvanceReservation& reservation = site_.reservations[id];
    if (reservation.floats_ahead) continue;
    if (reservation.last_end() <= first || reservation.from >= origin + replay_.now()) {
      outcome.notices.push_back(
          fmt::format("the reservation {} lies outside the run, which lasts from {} to {} s on the log's clock",
                      quote(reservation.name), first, origin + replay_.now()));
    }
    for (const Calendar::Entry& entry : replay_.machine().calendar().entries()) {
      const bool is_late_repeat = !reservation.repeats.empty() && entry.from >= replay_.now();
      if (entry.id != id || entry.is_fence || entry.cores > 0 || is_late_repeat) continue;
      outcome.files.try_emplace("reservations.csv", "reservation,first_node,last_node,from,until,on_request\n")
          .first->second += fmt::format("{},{},{},{},{},{:d}\n", id, entry.first, entry.end - 1, origin + entry.from,
                                        origin + entry.until, is_on_request(id));
    }
  }
}

/// A job that was slowed, or that outlives its limit, may still be there. One that the site lets run over stays.
void Bookings::clear(const Calendar::Entry& entry) {
  const Cluster& cluster = replay_.machine().cluster();
  const CoreRange closed{cluster.node_cores(entry.first).begin, cluster.node_cores(entry.end - 1).end};
  const auto is_in_the_way = [&](const RunningJob& job) {
    return overlaps(job.cores, closed) && entry.is_closed_to(job.request->shape, entry.from, entry.until) &&
           job.request->shape_or_plain().overtime == 0;
  };
  evicted_ += replay_.evict(is_in_the_way, "it ran late, into a reservation");
}

}  // namespace egret
