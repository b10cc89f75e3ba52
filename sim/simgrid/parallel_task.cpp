#include "sim/simgrid/parallel_task.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/simgrid/simgrid_version.hpp"

namespace egret {

Seconds ParallelTask::transfer_time() const {
  Seconds time = 0;
  for (const auto& [link, bytes] : loads) time = std::max(time, bytes / link->get_bandwidth());
  return time;
}

void ParallelTask::scale(double factor) {
  for (Computation& computation : computations) computation.flops *= factor;
  for (LinkLoad& load : loads) load.bytes *= factor;
  least_time *= factor;
}

const Traffic::KnownRoute& Traffic::route(Ends ends) {
  constexpr std::size_t kMostRoutesKept = 1'000'000;
  if (const auto known = routes_.find(ends); known != routes_.end()) return known->second;
  if (routes_.size() == kMostRoutesKept) routes_.clear();
  KnownRoute& added = routes_[ends];
  std::vector<simgrid::s4u::Link*> links;
  ends.first->route_to(ends.second, links, &added.latency);
  for (simgrid::s4u::Link* link : links) {
    const bool is_shared = link->get_sharing_policy() != simgrid::s4u::Link::SharingPolicy::FATPIPE;
    added.links.push_back(&links_.try_emplace(link, KnownLink{link, is_shared}).first->second);
  }
  return added;
}

void Traffic::add(const simgrid::s4u::Host* from, const simgrid::s4u::Host* to, double bytes) {
  if (bytes <= 0) return;
  const KnownRoute& known = route({from, to});
  task_.latency = std::max(task_.latency, known.latency);
  task_.least_time = std::max(task_.least_time, 2 * known.latency * bytes / window_);
  for (KnownLink* link : known.links) {
    if (link->bytes == 0) loaded_.push_back(link);
    link->bytes = link->is_shared ? link->bytes + bytes : std::max(link->bytes, bytes);
  }
}

ParallelTask Traffic::take() {
  for (KnownLink* link : std::exchange(loaded_, {})) task_.loads.push_back({link->link, std::exchange(link->bytes, 0)});
  return std::exchange(task_, {});
}

/// SimGrid takes a task's bytes as a matrix, and walks each pair's route several times. Given the sums by link it is
/// far quicker, and shares the links just the same. So the matrix is over stand-in hosts, whose every pair is routed
/// over one of the task's real links.
class TaskStarter::LoadZone final : public simgrid_version::RoutedZone {
 public:
  explicit LoadZone(simgrid::s4u::Engine& engine) : RoutedZone("egret-loads") {
    simgrid_version::share_models(*this, engine);
  }

  /// Makes the routes those of this task, and returns enough stand-ins. Each computes a flop a second for any number of
  /// tasks.
  std::span<simgrid::s4u::Host* const> route_for(const ParallelTask& task) {
    constexpr int kCoresForAll = 1'000'000'000;
    task_ = &task;
    width_ = std::max<std::size_t>(1, std::ceil(std::sqrt(task.loads.size())));
    while (hosts_.size() < width_) {
      hosts_.push_back(simgrid_version::add_host(*get_iface(), fmt::format("egret-load-{}", hosts_.size()), 1));
      hosts_.back()->set_core_count(kCoresForAll)->seal();
    }
    return {hosts_.data(), width_};
  }

  /// Later on SimGrid asks for routes only to apply a TCP window, which is part of ParallelTask::least_time.
  void forget_routes() { task_ = nullptr; }

 private:
  Seconds find_route(std::size_t from, std::size_t to, std::vector<simgrid::s4u::Link*>& links) const override {
    if (task_ == nullptr) return 0;
    links.push_back(task_->loads[from * width_ + to].link);
    return task_->latency;
  }

  std::vector<simgrid::s4u::Host*> hosts_;
  const ParallelTask* task_ = nullptr;
  std::size_t width_ = 0;
};

boost::intrusive_ptr<simgrid::s4u::Exec> TaskStarter::start(const ParallelTask& task) {
  constexpr Seconds kShortestTask = 2e-7;                       // SimGrid never ends one whose rate overflows.
  if (zone_ == nullptr) zone_ = new LoadZone(hosts_.engine());  // SimGrid points at it until the process ends.
  const auto stand_ins = zone_->route_for(task);
  std::vector<simgrid::s4u::Host*> hosts(stand_ins.begin(), stand_ins.end());
  std::vector<double> flops(hosts.size());
  flops[0] = std::max(task.least_time, kShortestTask);
  for (const auto& [node, amount] : task.computations) {
    hosts.push_back(hosts_.host(node));
    flops.push_back(amount);
  }
  std::vector<double> bytes(task.loads.empty() ? 0 : hosts.size() * hosts.size());
  for (std::size_t load = 0; load < task.loads.size(); ++load)
    bytes[load / stand_ins.size() * hosts.size() + load % stand_ins.size()] = task.loads[load].bytes;
  const simgrid::s4u::ExecPtr exec = simgrid::s4u::Exec::init();
  exec->set_flops_amounts(flops)->set_bytes_amounts(bytes)->set_hosts(hosts);
  if (exec->get_state() != simgrid::s4u::Activity::State::STARTED) exec->start();
  zone_->forget_routes();
  return exec;
}

}  // namespace egret
