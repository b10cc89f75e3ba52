#pragma once

#include <algorithm>
#include <vector>

#include "models/core/cluster.hpp"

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
    bool is_fence = false;  ///< It is closed to the jobs that have `id`, and to no others.
    Seconds lead = 0;       ///< Jobs must plan to end this much earlier.

    bool is_closed_to(const JobShape* shape, Seconds start, Seconds finish) const {
      if (until <= start || finish <= from - lead) return false;
      return is_fence == (shape != nullptr && std::ranges::binary_search(shape->reservations, id));
    }
  };

  Calendar() = default;
  explicit Calendar(std::vector<Entry> entries) : entries_(std::move(entries)) {}

  bool empty() const { return entries_.empty(); }
  const std::vector<Entry>& entries() const { return entries_; }

  void close_earlier(Seconds lead) {
    for (Entry& entry : entries_) entry.lead = lead;
  }
  /// Keeps the jobs of a reservation within its nodes and its time, until it has ended. A fence that falls at or before
  /// `now` is left out.
  void fence_in(int id, int node_count, Seconds now = -kNever);

  /// An entry that keeps a job of this shape off one of the nodes [first, end) during [from, until), or null.
  const Entry* obstacle(const JobShape* shape, NodeId first, NodeId end, Seconds from, Seconds until) const {
    for (const Entry& entry : entries_) {
      if (first < entry.end && entry.first < end && entry.is_closed_to(shape, from, until)) return &entry;
    }
    return nullptr;
  }

 private:
  std::vector<Entry> entries_;
};

}  // namespace egret
