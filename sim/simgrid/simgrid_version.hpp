#pragma once

// All that differs between SimGrid 3.32 and 4.x, and every use of its internals.

#include <simgrid/kernel/ProfileBuilder.hpp>
#include <simgrid/kernel/Timer.hpp>
#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Exec.hpp>
#include <simgrid/s4u/Host.hpp>

// It needs macros of the headers above.
#include <simgrid/version.h>

// For simcall_answered.
#if SIMGRID_VERSION_MAJOR >= 4
#include <simgrid/simcall.hpp>
#else
#include <simgrid/simix.hpp>
#endif

namespace egret::simgrid_version {

namespace s4u = simgrid::s4u;

#if SIMGRID_VERSION_MAJOR >= 4

inline constexpr const char* kTimingPrecision = "precision/timing";
/// On a <cluster> with a topology and no zone around it.
inline constexpr bool kCrashesOnLoneTopology = true;

inline void attach_zone(simgrid::kernel::routing::NetZoneImpl& zone, s4u::Engine& engine) {
  zone.set_parent(engine.get_netzone_root()->get_impl());
}

inline s4u::Host* add_host(s4u::NetZone& zone, const std::string& name, double speed) {
  return zone.add_host(name, speed);
}

inline s4u::Link* add_link(s4u::NetZone& zone, const std::string& name, double bandwidth) {
  return zone.add_link(name, bandwidth);
}

inline s4u::ActorPtr add_actor(s4u::Host& host, const std::string& name, const std::function<void()>& body) {
  return s4u::Engine::add_actor(name, &host, body);
}

inline void on_activity_completion(const std::function<void(const s4u::Activity&)>& callback) {
  s4u::Comm::on_completion_cb(callback);
  s4u::Exec::on_completion_cb(callback);
}

#else

inline constexpr const char* kTimingPrecision = "surf/precision";
inline constexpr bool kCrashesOnLoneTopology = false;

/// The first zone that is made becomes the root by itself.
inline void attach_zone(simgrid::kernel::routing::NetZoneImpl& /*zone*/, s4u::Engine& /*engine*/) {}

inline s4u::Host* add_host(s4u::NetZone& zone, const std::string& name, double speed) {
  return zone.create_host(name, speed);
}

inline s4u::Link* add_link(s4u::NetZone& zone, const std::string& name, double bandwidth) {
  return zone.create_link(name, bandwidth);
}

inline s4u::ActorPtr add_actor(s4u::Host& host, const std::string& name, const std::function<void()>& body) {
  return s4u::Actor::create(name, &host, body);
}

inline void on_activity_completion(const std::function<void(const s4u::Activity&)>& callback) {
  s4u::Activity::on_completion_cb(callback);
}

#endif

/// For a zone that is made after the platform is sealed, and so can be no part of it.
inline void share_models(simgrid::kernel::routing::NetZoneImpl& zone, const s4u::Engine& engine) {
  const simgrid::kernel::routing::NetZoneImpl& root = *engine.get_netzone_root()->get_impl();
  zone.set_network_model(root.get_network_model());
  zone.set_cpu_pm_model(root.get_cpu_pm_model());
  zone.set_host_model(root.get_host_model());
}

/// A zone that works its routes out when they are asked for. Its hosts are numbered in the order of their making.
class RoutedZone : public simgrid::kernel::routing::NetZoneImpl {
 protected:
  using NetZoneImpl::NetZoneImpl;

  /// Appends the route's links, and returns its latency in seconds.
  virtual double find_route(std::size_t from, std::size_t to, std::vector<s4u::Link*>& links) const = 0;

 private:
  void get_local_route(const simgrid::kernel::routing::NetPoint* from, const simgrid::kernel::routing::NetPoint* to,
                       simgrid::kernel::routing::Route* route, double* latency) final {
    found_.clear();
    const double added = find_route(from->id(), to->id(), found_);
    for (const s4u::Link* link : found_) route->link_list_.push_back(link->get_impl());
    if (latency != nullptr) *latency += added;
  }

  std::vector<s4u::Link*> found_;
};

/// From lines of a time and a value, with a period of -1 for none. SimGrid owns it.
inline auto* make_profile(const std::string& name, const std::string& lines, double period) {
  return simgrid::kernel::profile::ProfileBuilder::from_string(name, lines, period);
}

/// Gives each host's name as it is made. In 4.0, Host::on_creation_cb comes later, and in the order of the names.
inline void on_new_host(const std::function<void(const std::string&)>& callback) {
  simgrid::kernel::routing::NetPoint::on_creation.connect([callback](const simgrid::kernel::routing::NetPoint& point) {
    if (point.is_host()) callback(point.get_name());
  });
}

using Timer = simgrid::kernel::timer::Timer;

/// Runs `work` inside SimGrid's kernel, and returns at the same simulated instant.
template <class Work>
void in_kernel(Work work) {
  simgrid::kernel::actor::simcall_answered(work);
}

}  // namespace egret::simgrid_version
