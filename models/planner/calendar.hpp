#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "models/core/room.hpp"

namespace egret {

/// The site's advance reservations and maintenance windows. A job may start on a node only if its limit keeps it clear
/// of them, so the machine drains.
class Calendar {
 public:
  /// The nodes [first, end) are closed during [from, until) to jobs that lack `id` in JobShape::reservations.
  struct Entry {
    int id;
    NodeId first;
    NodeId end;
    Seconds from;
    Seconds until;
    bool is_fence = false;  ///< The jobs that have `id` may not start then, and others may.
    int cores = 0;          ///< If above 0, it keeps only so many of each node. A fence then leaves so many open.
    Seconds lead = 0;       ///< Jobs must plan to end this much earlier.

    bool is_closed_to(const JobShape* shape, Seconds start, Seconds finish) const {
      if (until <= start || (is_fence ? start < from || finish < start : finish <= from - lead)) return false;
      return is_fence == (shape != nullptr && std::ranges::binary_search(shape->reservations, id));
    }
  };

  Calendar() = default;
  explicit Calendar(std::vector<Entry> entries);

  bool empty() const { return entries_.empty(); }
  bool reserves_cores() const { return reserves_cores_; }
  /// By their beginnings.
  const std::vector<Entry>& entries() const { return entries_; }
  /// A part of those that has all which could matter from `from` to `until`.
  std::span<const Entry> around(Seconds from, Seconds until) const;
  /// The last instant at which anything opens.
  Seconds last_opening() const { return last_opening_; }

  void close_earlier(Seconds lead) {
    for (Entry& entry : entries_) entry.lead = lead;
  }
  /// The fences that let the jobs of a reservation start only within its nodes and its times, until it has ended. `own`
  /// are its entries.
  static std::vector<Entry> fences_of(std::vector<Entry> own, int node_count);

  /// An entry that keeps a job of this shape off one of the nodes [first, end) during [from, until), or null. With
  /// `counts_cores`, one that keeps it off only some cores counts too.
  const Entry* obstacle(const JobShape* shape, NodeId first, NodeId end, Seconds from, Seconds until,
                        bool counts_cores = false) const {
    return empty() ? nullptr : find_obstacle(shape, first, end, from, until, counts_cores);
  }
  /// What such a job may use of a node's free room, beside the reservations of single cores.
  Room narrowed(Room free, const JobShape* shape, const Cluster& cluster, NodeId node, Seconds from,
                Seconds until) const {
    if (reserves_cores_) free.cores = std::min(free.cores, open_cores(free.tenancy, shape, cluster, node, from, until));
    return free;
  }

 private:
  const Entry* find_obstacle(const JobShape* shape, NodeId first, NodeId end, Seconds from, Seconds until,
                             bool counts_cores) const;
  int open_cores(const Tenancy& held, const JobShape* shape, const Cluster& cluster, NodeId node, Seconds from,
                 Seconds until) const;

  std::vector<Entry> entries_;
  std::vector<Seconds> latest_ends_;  ///< By entry: of it and all before it.
  Seconds last_opening_ = -kNever;
  bool reserves_cores_ = false;
};

}  // namespace egret
