#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "tests/models/replay/workloads.hpp"

// FCFS, EASY and conservative on shaped jobs, as docs/backfilling.md words them. It uses nothing of the planner: every
// question goes through a list of bookings, node by node. Classes must come fastest first, with speeds of 1 or 2.
namespace egret::checks {

class SlowModel {
 public:
  struct Part {
    int node;
    int cores;
    Bytes memory;
    int gpus;
  };
  struct Booking {
    int job;
    Seconds begin;
    Seconds end;
    std::vector<Part> parts;
  };
  using Bookings = std::vector<Booking>;

  SlowModel(const Cluster& cluster, std::vector<TestJob> jobs, std::vector<Calendar::Entry> windows = {})
      : cluster_(cluster), jobs_(std::move(jobs)), windows_(std::move(windows)), starts_(jobs_.size(), kNever) {}

  std::vector<Seconds> starts_under(const std::string& policy) {
    for (int next = 0; next < std::ssize(jobs_) || !queue_.empty();) {
      Seconds time = next < std::ssize(jobs_) ? jobs_[next].submit : kNever;
      for (const Booking& job : running_) time = std::min(time, true_end(job));
      for (const Booking& job : reserved_) time = std::min(time, job.begin);
      for (const auto& window : windows_) time = window.until > now_ ? std::min(time, window.until) : time;
      now_ = time;
      const bool some_ended = std::erase_if(running_, [&](const Booking& job) { return true_end(job) <= now_; }) > 0;
      for (; next < std::ssize(jobs_) && jobs_[next].submit <= now_; ++next) {
        const bool can_run = !pools_of(next).empty();
        bursts_.push_back(can_run && !queue_.empty() && is_like(next, queue_.back()) ? bursts_[queue_.back()] : next);
        if (can_run) queue_.push_back(next);
      }
      policy == "conservative" ? conservative_pass(some_ended) : easy_pass(policy == "easy");
    }
    return starts_;
  }

  /// The job's earliest fit from `from` on, beside these bookings.
  std::optional<Booking> earliest(int job, const Bookings& bookings, Seconds from) const {
    std::set<Seconds> times{from};
    for (const Booking& other : bookings) times.insert(std::max(from, other.end));
    for (const auto& window : windows_) times.insert(std::max(from, window.until));
    std::vector<Pool> pools = pools_of(job);
    if (pools[0].size() > 1) {  // It spans classes: the fast ones alone would make it shorter.
      Pool fast = pools[0];
      std::erase_if(fast, [&](int id) { return speed(id) < speed(pools[0][0]); });
      pools.insert(pools.begin(), fast);
    }
    for (const Seconds time : times) {
      for (const Pool& pool : pools) {
        if (auto booking = place(job, pool, bookings, time)) return booking;
      }
    }
    return std::nullopt;
  }

 private:
  using Pool = std::vector<int>;
  using Veto = std::function<bool(const Booking&)>;

  double speed(int node_class) const { return 1 / cluster_.duration(1, node_class); }
  double speed_of(const Booking& booking) const { return speed(cluster_.class_of_node(booking.parts.back().node)); }
  Seconds true_end(const Booking& job) const {
    return job.begin + std::min(jobs_[job.job].run, jobs_[job.job].limit) / speed_of(job);
  }

  Part least_free(int node, const Bookings& bookings, Seconds begin, Seconds end) const {
    const NodeClass& nodes = cluster_.classes()[cluster_.class_of_node(node)];
    const Part idle{node, nodes.cores, nodes.memory.value_or(1'000'000), nodes.accelerators};
    Part least = idle;
    std::set<Seconds> instants{begin};
    for (const Booking& other : bookings) {
      if (other.begin > begin && other.begin < end) instants.insert(other.begin);
    }
    for (const Seconds time : instants) {
      Part free = idle;
      for (const Booking& other : bookings) {
        for (const Part& part : other.parts) {
          if (part.node != node || time < other.begin || time >= other.end) continue;
          free = {node, free.cores - part.cores, free.memory - part.memory, free.gpus - part.gpus};
        }
      }
      least = {node, std::min(least.cores, free.cores), std::min(least.memory, free.memory),
               std::min(least.gpus, free.gpus)};
    }
    return least;
  }

  bool is_closed(int node, Seconds begin, Seconds end) const {
    return std::ranges::any_of(windows_, [&](const Calendar::Entry& window) {
      return window.first <= node && node < window.end && window.from < end && begin < window.until;
    });
  }

  /// What it still lacks: one part for each of its nodes, largest first, or one for each of its cores.
  std::vector<Part> parts_of(const TestJob& job) const {
    const int nodes = job.shape.nodes;
    if (nodes == 0) return std::vector<Part>(job.cores, {0, 1, job.memory_per_core, 0});
    std::vector<Part> parts;
    parts.reserve(nodes);
    for (int i = 0; i < nodes; ++i) {
      parts.push_back({0, job.cores / nodes + (i < job.cores % nodes),
                       (job.cores * job.memory_per_core + nodes - 1) / nodes,
                       job.shape.gpus / nodes + (i < job.shape.gpus % nodes)});
    }
    return parts;
  }

  /// Goes through the pool's nodes from the lowest, and gives each the first parts that fit it and pass the veto.
  std::optional<Booking> place(int id, const Pool& pool, const Bookings& bookings, Seconds time,
                               const Veto& vetoes = {}, bool sees_windows = true) const {
    const TestJob& job = jobs_[id];
    if (pool.empty()) return std::nullopt;
    Booking booking{id, time, time + job.limit / speed(pool.back()), {}};
    std::vector<Part> missing = parts_of(job);
    for (const int node_class : pool) {
      for (int node = cluster_.first_node(node_class); node < cluster_.first_node(node_class + 1); ++node) {
        if (sees_windows && is_closed(node, time, booking.end)) continue;
        Part free = least_free(node, bookings, time, booking.end);
        for (std::size_t i = 0; i < missing.size();) {
          Part part = missing[i];
          part.node = node;
          if (job.shape.exclusive) part.cores = std::max(part.cores, cluster_.classes()[node_class].cores);
          const bool fits = part.cores <= free.cores && part.memory <= free.memory && part.gpus <= free.gpus;
          booking.parts.push_back(part);
          if (!fits || (vetoes && vetoes(booking))) {
            booking.parts.pop_back();
            if (fits) free.cores = part.cores - 1;
            ++i;
            continue;
          }
          missing.erase(missing.begin() + i);
          if (job.shape.nodes > 0) break;
          free = {node, free.cores - 1, free.memory - part.memory, free.gpus};
        }
        if (missing.empty()) return booking;
      }
    }
    return std::nullopt;
  }

  /// Each class that holds the job alone, or else all that can give it anything. None if it never fits.
  std::vector<Pool> pools_of(int id) const {
    const JobShape& shape = jobs_[id].shape;
    std::vector<Pool> homes;
    Pool all;
    for (int node_class = 0; node_class < cluster_.class_count(); ++node_class) {
      const NodeClass& nodes = cluster_.classes()[node_class];
      const Part least = parts_of(jobs_[id]).back();
      if (!std::ranges::includes(nodes.features, shape.features) || least.cores > nodes.cores ||
          least.memory > nodes.memory.value_or(least.memory) || least.gpus > nodes.accelerators ||
          (shape.gpus > 0 &&
           (nodes.accelerators == 0 || (!shape.gpu_type.empty() && shape.gpu_type != nodes.accelerator_type)))) {
        continue;
      }
      all.push_back(node_class);
      if (place(id, {node_class}, {}, 0, {}, false)) homes.push_back({node_class});
    }
    return homes.empty() && place(id, all, {}, 0, {}, false) ? std::vector<Pool>{all} : homes;
  }

  void start(Booking booking) {
    booking.end = now_ + jobs_[booking.job].limit / speed_of(booking);
    starts_[booking.job] = now_;
    std::erase(queue_, booking.job);
    running_.push_back(std::move(booking));
  }

  bool fits_at(int job, const Bookings& bookings, Seconds time) const {
    return std::ranges::any_of(
        pools_of(job), [&](const Pool& pool) { return place(job, pool, bookings, time, {}, false).has_value(); });
  }

  bool try_start(int job, const std::function<std::optional<Booking>(const Pool&)>& find) {
    for (const Pool& pool : pools_of(job)) {
      if (const auto booking = find(pool)) return start(*booking), true;
    }
    return false;
  }

  void easy_pass(bool backfills) {
    while (!queue_.empty() &&
           try_start(queue_[0], [&](const Pool& pool) { return place(queue_[0], pool, running_, now_); }))
      continue;
    if (queue_.empty() || !backfills) return;
    const int head = queue_[0];
    Seconds shadow = kNever;
    for (const Booking& job : running_) {
      if (job.end < shadow && fits_at(head, running_, job.end)) shadow = job.end;
    }
    if (fits_at(head, running_, now_)) shadow = now_;
    Bookings named;
    if (meets_a_window(head, shadow)) named.push_back(*earliest(head, running_, now_));

    const Veto delays_head = [&](Booking candidate) {
      candidate.end = kNever;
      Bookings then = running_;
      then.push_back(candidate);
      return !fits_at(head, then, shadow);
    };
    for (const int job : std::vector(queue_.begin() + 1, queue_.end())) {
      try_start(job, [&](const Pool& pool) {
        Bookings taken = running_;
        taken.insert(taken.end(), named.begin(), named.end());
        auto lowest = place(job, pool, taken, now_);
        if (!lowest || !named.empty() || now_ + jobs_[job].limit / speed_of(*lowest) <= shadow) return lowest;
        return place(job, pool, taken, now_, delays_head);
      });
    }
  }

  bool meets_a_window(int job, Seconds shadow) const {
    for (const Pool& pool : pools_of(job)) {
      for (const int id : pool) {
        for (int node = cluster_.first_node(id); node < cluster_.first_node(id + 1); ++node) {
          if (is_closed(node, now_, shadow + jobs_[job].limit)) return true;
        }
      }
    }
    return false;
  }

  Bookings all_but(int job) const {
    Bookings others = running_;
    std::ranges::copy_if(reserved_, std::back_inserter(others), [&](const Booking& other) { return other.job != job; });
    return others;
  }

  void conservative_pass(bool some_ended) {
    for (Booking& held : reserved_) {
      if (!some_ended) break;
      if (Booking best = *earliest(held.job, all_but(held.job), now_); best.begin < held.begin) held = std::move(best);
    }
    while (reserved_.size() < queue_.size() && !rest_of_burst_can_wait()) {
      const int job = queue_[reserved_.size()];
      reserved_.push_back(*earliest(job, all_but(job), now_));
    }
    for (const Booking& held : reserved_) {
      if (held.begin == now_) start(held);
    }
    std::erase_if(reserved_, [&](const Booking& held) { return held.begin == now_; });
  }

  /// The last reservation is of a burst that goes on to the back of the queue, and lies beyond all others.
  bool rest_of_burst_can_wait() const {
    const int burst = bursts_[queue_.back()];
    if (reserved_.empty() || bursts_[reserved_.back().job] != burst || reserved_.back().begin <= now_) return false;
    return std::ranges::none_of(reserved_, [&](const Booking& other) {
      return bursts_[other.job] != burst && other.end > reserved_.back().begin;
    });
  }

  bool is_like(int job, int other) const {
    const auto traits = [&](int id) {
      return std::tie(jobs_[id].cores, jobs_[id].limit, jobs_[id].memory_per_core, jobs_[id].shape);
    };
    return traits(job) == traits(other) && pools_of(job)[0].size() == 1;
  }

  const Cluster& cluster_;
  std::vector<TestJob> jobs_;
  std::vector<Calendar::Entry> windows_;
  std::vector<Seconds> starts_;
  std::vector<int> queue_;
  std::vector<int> bursts_;  ///< By job: the first of the like jobs that came one after another.
  Bookings running_;
  Bookings reserved_;
  Seconds now_ = -1;
};

}  // namespace egret::checks
