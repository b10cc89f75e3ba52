#pragma once

#include <bit>
#include <span>
#include <vector>

#include "models/core/demand.hpp"

namespace egret {

/// Finds the next node that has some room without looking at those between: a tree of the most of each resource that
/// any node below has free.
class RoomIndex {
 public:
  explicit RoomIndex(std::span<const Room> rooms) : leaves_(std::bit_ceil(rooms.size())), most_(2 * leaves_) {
    for (std::size_t node = 0; node < rooms.size(); ++node) most_[leaves_ + node] = usable(rooms[node]);
    for (std::size_t at = leaves_ - 1; at > 0; --at) most_[at] = most_below(at);
  }

  void set(NodeId node, const Room& room) {
    std::size_t at = leaves_ + node;
    most_[at] = usable(room);
    while ((at /= 2) > 0 && most_[at] != most_below(at)) most_[at] = most_below(at);
  }

  /// The first node of [from, end) that holds `least`, or `end`.
  NodeId next(NodeId from, NodeId end, const Room& least) const {
    if (from >= end || !most_[1].holds(least)) return end;
    std::size_t at = leaves_ + from;
    for (int height = 0; (at << height) < leaves_ + end;) {
      if (!most_[at].holds(least)) {
        const int climb = std::countr_zero(++at);  // To the largest subtree that begins here.
        at >>= climb;
        height += climb;
      } else if (height-- > 0) {
        at *= 2;
      } else {
        return static_cast<NodeId>(at - leaves_);
      }
    }
    return end;
  }

 private:
  /// Memory and GPUs are of no use without a core.
  static Room usable(const Room& room) { return room.cores > 0 ? room : Room(); }

  Room most_below(std::size_t at) const {
    const Room& left = most_[2 * at];
    const Room& right = most_[2 * at + 1];
    return {std::max(left.cores, right.cores), std::max(left.memory, right.memory), std::max(left.gpus, right.gpus)};
  }

  std::size_t leaves_;
  std::vector<Room> most_;
};

}  // namespace egret
