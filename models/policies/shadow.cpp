#include "models/policies/shadow.hpp"

#include <algorithm>

#include "models/policies/class_choice.hpp"

namespace egret {

void Shadow::reserve(const JobRequest& head, ClassSet homes, const Dispatcher& dispatcher) {
  dispatcher_ = &dispatcher;
  head_ = &head;
  homes_ = homes;
  rooms_are_current_ = false;

  const Grant nothing;
  while (head_fits_by_count(nothing) && ends_.take_back_last()) continue;
  time_ = dispatcher.now();
  while (!head_fits_by_count(nothing)) {
    if (!ends_.pass_next()) {
      time_ = kNever;
      return;
    }
    time_ = ends_.passed_time();
  }
  if (dispatcher.machine().memory_matters(head)) wait_for_memory();
  ends_.pass_until(time_);
}

int Shadow::spare_cores() const {
  const Machine& machine = dispatcher_->machine();
  int cores = machine.free_cores() - head_->cores;
  for (ClassId id = 0; id < machine.cluster().class_count(); ++id) {
    cores += ends_.passed_cores(id) - std::min(0, machine.free_cores(id));
  }
  return cores;
}

bool Shadow::leaves_room(const JobRequest& job, const Grant& grant) {
  if (!head_fits_by_count(grant)) return false;
  const Machine& machine = dispatcher_->machine();
  if (head_->memory_per_core == 0 || !(machine.memory_matters(*head_) || machine.memory_matters(job))) return true;
  if (!rooms_are_current_) project_rooms();
  machine.choose_cores(job, grant, chosen_);
  add_to_rooms(job, chosen_, -1);
  const bool fits = head_fits_by_node();
  add_to_rooms(job, chosen_, 1);
  return fits;
}

bool Shadow::head_fits_by_count(const Grant& taken) const {
  const Machine& machine = dispatcher_->machine();
  return can_hold(*head_, homes_, machine.cluster().class_count(), [&](ClassId node_class) {
    int cores = machine.free_cores(node_class) + ends_.passed_cores(node_class);
    for (const ClassShare& share : taken) cores -= share.node_class == node_class ? share.cores : 0;
    return homes_ != 0 ? cores : std::min(cores, machine.cluster().capacity(*head_, node_class));
  });
}

bool Shadow::head_fits_by_node() const {
  return can_hold(*head_, homes_, std::ssize(room_cores_), [&](ClassId node_class) {
    return contains(head_->allowed_classes, node_class) ? room_cores_[node_class] : 0;
  });
}

void Shadow::project_rooms() {
  const Cluster& cluster = dispatcher_->machine().cluster();
  rooms_ = dispatcher_->machine().rooms();
  room_cores_.assign(cluster.class_count(), 0);
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    for (NodeId node = cluster.first_node(id); node < cluster.first_node(id + 1); ++node) {
      room_cores_[id] += rooms_[node].cores_with(head_->memory_per_core);
    }
  }
  later_.clear();
  for (const RunningJob* job : dispatcher_->running()) {
    if (ends_.end_of(*job) <= time_) {
      add_to_rooms(*job->request, job->cores, 1);
    } else {
      later_.push_back(job);
    }
  }
  rooms_are_current_ = true;
}

void Shadow::add_to_rooms(const JobRequest& job, std::span<const CoreRange> cores, int sign) {
  const Cluster& cluster = dispatcher_->machine().cluster();
  cluster.for_each_node(cores, [&](NodeId node, int count) {
    const int before = rooms_[node].cores_with(head_->memory_per_core);
    rooms_[node].add(sign * count, job.memory_per_core);
    room_cores_[cluster.class_of_node(node)] += rooms_[node].cores_with(head_->memory_per_core) - before;
  });
}

void Shadow::wait_for_memory() {
  project_rooms();
  if (head_fits_by_node()) return;
  std::ranges::sort(later_, {}, [&](const RunningJob* job) { return ends_.end_of(*job); });
  for (const RunningJob* job : later_) {
    if (ends_.end_of(*job) > time_ && head_fits_by_node()) return;
    time_ = ends_.end_of(*job);
    add_to_rooms(*job->request, job->cores, 1);
  }
  if (!head_fits_by_node()) time_ = kNever;
}

}  // namespace egret
