#pragma once

#include <deque>
#include <vector>

namespace egret {

/// Objects at fixed addresses that are used again, so that taking one rarely allocates.
template <class T>
class SlotPool {
 public:
  /// A new object, or one as it was given back.
  T& take() {
    if (spare_.empty()) return all_.emplace_back();
    T& slot = *spare_.back();
    spare_.pop_back();
    return slot;
  }
  void give_back(T& slot) { spare_.push_back(&slot); }

 private:
  std::deque<T> all_;
  std::vector<T*> spare_;
};

}  // namespace egret
