#include "sim/simgrid/parallel_task.hpp"

#include <algorithm>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <utility>

#include "models/core/containers.hpp"

namespace egret {

Seconds latency_of(std::span<simgrid::s4u::Link* const> links) {
  Seconds sum = 0;
  for (const simgrid::s4u::Link* link : links) sum += link->get_latency();
  return sum;
}

Seconds ParallelTask::transfer_time() const {
  Seconds time = 0;
  for (const auto& [link, bytes] : loads) time = std::max(time, bytes / link->get_bandwidth());
  return time;
}

void ParallelTask::scale(double factor) {
  for (Computation& computation : computations) computation.flops *= factor;
  for (LinkLoad& load : loads) load.bytes *= factor;
  for (Message& message : messages) message.bytes *= factor;
  least_time *= factor;
}

const Traffic::KnownRoute& Traffic::route(Ends ends) {
  constexpr std::size_t kMostRoutesKept = 1'000'000;
  if (const auto known = routes_.find(ends); known != routes_.end()) return known->second;
  if (routes_.size() == kMostRoutesKept) routes_.clear();
  std::vector<simgrid::s4u::Link*> links;
  Seconds latency = 0;
  ends.first->route_to(ends.second, links, &latency);
  return routes_[ends] = route_over(links, latency);
}

Traffic::KnownRoute Traffic::route_over(std::span<simgrid::s4u::Link* const> links, Seconds latency) {
  KnownRoute made{latency};
  for (simgrid::s4u::Link* link : links) {
    const bool is_shared = link->get_sharing_policy() != simgrid::s4u::Link::SharingPolicy::FATPIPE;
    made.links.push_back(&links_.try_emplace(link, KnownLink{link, is_shared}).first->second);
  }
  return made;
}

void Traffic::add(const simgrid::s4u::Host* from, const simgrid::s4u::Host* to, double bytes) {
  if (bytes <= 0) return;
  if (keeps_messages_) task_.messages.push_back({from, to, bytes});
  load(route({from, to}), bytes);
}

void Traffic::load(const KnownRoute& known, double bytes) {
  task_.latency = std::max(task_.latency, known.latency);
  task_.least_time = std::max(task_.least_time, 2 * known.latency * bytes / window_);
  for (KnownLink* link : known.links) {
    if (link->bytes == 0) loaded_.push_back(link);
    link->bytes = link->is_shared ? link->bytes + bytes : std::max(link->bytes, bytes);
  }
}

ParallelTask Traffic::take() {
  for (KnownLink* link : std::exchange(loaded_, {})) task_.loads.push_back({link->link, std::exchange(link->bytes, 0)});
  task_.window = window_;
  return std::exchange(task_, {});
}

std::optional<ParallelTask> Traffic::reroute(const ParallelTask& task, Network& network, const Hosts& hosts) {
  window_ = task.window;
  task_ = {.computations = task.computations, .least_time = task.least_time};
  for (const auto& [from, to, bytes] : task.messages) {
    const Network::Path path = network.path(hosts.vertex_of(*from), hosts.vertex_of(*to));
    if (!path.exists) {
      take();
      return std::nullopt;
    }
    const auto links = map_to_vector(path.detour, [&](int link) { return hosts.link(link); });
    links.empty() ? load(route({from, to}), bytes) : load(route_over(links, latency_of(links)), bytes);
  }
  return take();
}

}  // namespace egret
