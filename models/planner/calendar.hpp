#pragma once

#include <algorithm>
#include <iterator>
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
  void fence_in(int id, int node_count, Seconds now = -kNever) {
    std::vector<Entry> own;
    std::ranges::copy_if(entries_, std::back_inserter(own), [&](const Entry& entry) { return entry.id == id; });
    if (own.empty()) return;
    std::ranges::sort(own, {}, &Entry::first);
    const Seconds from = own.front().from;
    const Seconds until = own.front().until;
    const auto add_fence = [&](NodeId first, NodeId end, Seconds rises, Seconds falls) {
      if (first < end && falls > now) entries_.push_back({id, first, end, rises, falls, true});
    };
    add_fence(0, node_count, -kNever, from);
    add_fence(0, node_count, until, until);  // It has no length, so it stops only a job that would run across it.
    NodeId outside = 0;
    for (const Entry& entry : own) {
      add_fence(outside, entry.first, from, until);
      outside = std::max(outside, entry.end);
    }
    add_fence(outside, node_count, from, until);
  }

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
