#include "models/planner/calendar.hpp"

#include <iterator>

namespace egret {

void Calendar::fence_in(int id, int node_count, Seconds now) {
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

}  // namespace egret
