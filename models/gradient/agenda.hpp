#pragma once

#include <array>
#include <cstdint>
#include <queue>
#include <vector>

#include "models/gradient/environment.hpp"

namespace egret::gradient {

/// The messages and alarms that are still to come, by time. Messages of one instant keep their order.
///
/// A tick wakes many nodes at once, and their adverts arrive together. Such a run is one entry of the heap, and slots
/// are used again, so posting allocates nothing and usually takes constant time.
class Agenda {
 public:
  Seconds next_time() const { return runs_.empty() ? kNever : runs_.top().time; }

  void post(Seconds time, const Message& message) { append(time, false).message = message; }
  void wake(Seconds time, NodeId node) { append(time, true).message.to = node; }

  /// Calls deliver(message) or ring(node) for the earliest run. Both may post more.
  template <class Deliver, class Ring>
  void pop(Deliver deliver, Ring ring) {
    const Run run = runs_.top();
    runs_.pop();
    if (newest_[run.is_alarm].order == run.order) newest_[run.is_alarm].time = kNever;
    for (std::uint32_t index = run.slot; index != kEnd;) {
      free_slots_.push_back(index);
      const Slot& slot = slots_[index];
      index = slot.next;
      run.is_alarm ? ring(NodeId{slot.message.to}) : deliver(Message(slot.message));
    }
  }

 private:
  static constexpr std::uint32_t kEnd = ~std::uint32_t{0};

  struct Slot {
    Message message;
    std::uint32_t next = kEnd;
  };
  struct Run {
    Seconds time = kNever;
    std::uint64_t order = 0;
    std::uint32_t slot = kEnd;  ///< In the heap its first slot, in newest_ its last.
    bool is_alarm = false;

    bool operator<(const Run& other) const { return time != other.time ? time > other.time : order > other.order; }
  };

  Slot& append(Seconds time, bool is_alarm) {
    if (free_slots_.empty()) {
      free_slots_.push_back(static_cast<std::uint32_t>(slots_.size()));
      slots_.emplace_back();
    }
    const std::uint32_t index = free_slots_.back();
    free_slots_.pop_back();
    Run& newest = newest_[is_alarm];
    if (newest.time == time) {
      slots_[newest.slot].next = index;
      newest.slot = index;
    } else {
      runs_.push(newest = {time, ++runs_begun_, index, is_alarm});
    }
    slots_[index].next = kEnd;
    return slots_[index];
  }

  std::vector<Slot> slots_;
  std::vector<std::uint32_t> free_slots_;
  std::priority_queue<Run> runs_;
  std::array<Run, 2> newest_{};  ///< Of messages, and of alarms.
  std::uint64_t runs_begun_ = 0;
};

}  // namespace egret::gradient
