#pragma once

#include <vector>

#include "models/policies/expected_ends.hpp"

namespace egret {

/// EASY's reservation for one blocked job: the earliest time at which it will fit, and what may still run then.
///
/// It reserves counts of cores, not named ones. Where memory can run out, it also checks node by node.
class Shadow {
 public:
  explicit Shadow(ExpectedEnds& ends) : ends_(ends) {}

  /// Holds for the rest of this pass. Jobs started meanwhile must be added to the ExpectedEnds.
  void reserve(const JobRequest& head, ClassSet homes, const Dispatcher& dispatcher);

  /// kNever when the job needs nodes that are down.
  Seconds time() const { return time_; }
  /// No wider job can run past time(). On one class, these are EASY's extra processors.
  int spare_cores() const;
  /// Whether the head still fits at time() if this job is running then.
  bool leaves_room(const JobRequest& job, const Grant& grant);
  /// A job was started in this pass.
  void on_start() { rooms_are_current_ = false; }

 private:
  bool head_fits_by_count(const Grant& taken) const;
  bool head_fits_by_node() const;
  void project_rooms();
  void add_to_rooms(const JobRequest& job, std::span<const CoreRange> cores, int sign);
  void wait_for_memory();

  ExpectedEnds& ends_;
  const Dispatcher* dispatcher_ = nullptr;
  const JobRequest* head_ = nullptr;
  ClassSet homes_ = 0;
  Seconds time_ = 0;

  bool rooms_are_current_ = false;
  std::vector<Room> rooms_;               ///< What each node has free at time_.
  std::vector<int> room_cores_;           ///< By class: the cores that those rooms can give the head.
  std::vector<const RunningJob*> later_;  ///< The jobs that run past time_.
  CoreSet chosen_;
};

}  // namespace egret
