#include "models/planner/calendar.hpp"

#include <boost/container/flat_map.hpp>

namespace egret {

Calendar::Calendar(std::vector<Entry> entries) : entries_(std::move(entries)) {
  std::ranges::stable_sort(entries_, {}, &Entry::from);
  for (const Entry& entry : entries_) {
    latest_ends_.push_back(latest_ends_.empty() ? entry.until : std::max(latest_ends_.back(), entry.until));
    if (entry.until < kNever) last_opening_ = std::max(last_opening_, entry.until);
    reserves_cores_ = reserves_cores_ || entry.cores > 0;
  }
}

std::span<const Calendar::Entry> Calendar::around(Seconds from, Seconds until) const {
  const auto first = entries_.begin() + (std::ranges::upper_bound(latest_ends_, from) - latest_ends_.begin());
  return {first, std::partition_point(first, entries_.end(),
                                      [&](const Entry& entry) { return entry.from - entry.lead <= until; })};
}

std::vector<Calendar::Entry> Calendar::fences_of(std::vector<Entry> own, int node_count) {
  std::ranges::sort(own, {}, [](const Entry& entry) { return std::pair(entry.from, entry.first); });
  std::vector<Entry> fences;
  Seconds closed = -kNever;
  for (auto entry = own.begin(); entry != own.end();) {
    const Entry window = *entry;
    const auto add = [&](NodeId first, NodeId end, Seconds from, Seconds until, int cores = 0) {
      if (first < end) fences.push_back({window.id, first, end, from, until, true, cores});
    };
    if (closed < window.from) add(0, node_count, closed, window.from);
    NodeId outside = 0;
    for (; entry != own.end() && entry->from == window.from; ++entry) {
      add(outside, entry->first, window.from, window.until);
      if (entry->cores > 0) add(entry->first, entry->end, window.from, window.until, entry->cores);
      outside = std::max(outside, entry->end);
    }
    add(outside, node_count, window.from, window.until);
    closed = window.until;
  }
  return fences;
}

const Calendar::Entry* Calendar::find_obstacle(const JobShape* shape, NodeId first, NodeId end, Seconds from,
                                               Seconds until, bool counts_cores) const {
  for (const Entry& entry : around(from, until)) {
    if (first < entry.end && entry.first < end && (entry.cores == 0 || counts_cores) &&
        entry.is_closed_to(shape, from, until))
      return &entry;
  }
  return nullptr;
}

int Calendar::open_cores(const Tenancy& held, const JobShape* shape, const Cluster& cluster, NodeId node, Seconds from,
                         Seconds until) const {
  const int all = cluster.node_cores(node).size();
  int open = all;
  boost::container::flat_map<int, int> reserved;  // By id, since one may come again.
  for (const Entry& entry : around(from, until)) {
    if (entry.cores == 0 || node < entry.first || node >= entry.end || !entry.is_closed_to(shape, from, until))
      continue;
    if (entry.is_fence) open = std::min(open, entry.cores + held.inside);
    if (!entry.is_fence) reserved[entry.id] = entry.cores;
  }
  int left = all + held.outside;
  for (const auto& [id, cores] : reserved) left -= cores;
  return std::max(0, reserved.empty() ? open : std::min(open, left));
}

}  // namespace egret
