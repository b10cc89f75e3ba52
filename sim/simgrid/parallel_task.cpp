#include "sim/simgrid/parallel_task.hpp"

#include <algorithm>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <utility>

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

}  // namespace egret
