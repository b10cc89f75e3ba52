#include "sim/simgrid/gradient/gradient.hpp"

#include "models/policies/registry.hpp"
#include "sim/simgrid/gradient/protocol.hpp"

namespace egret {
namespace {

/// Under a central policy, every hunter runs on the first node that is up.
class GradientPlacement final : public Placement {
 public:
  explicit GradientPlacement(Protocol& protocol) : protocol_(protocol) {}

  void acquire(const RunningJob& job) override { protocol_.hunt_like(job.request->id, {job.grant, job.shares}, 0, 0); }
  void release(const RunningJob& job) override { protocol_.release(job.request->id); }

 private:
  Protocol& protocol_;
};

}  // namespace

std::unique_ptr<Placement> make_gradient_placement(World& world, EventLoop& loop) {
  Protocol& protocol =
      world.emplace<Protocol>(loop, read_protocol_options(world, loop.hosts(), gradient::Search::kExtendedGradient));
  world.emplace<AllocationMetrics>();
  return std::make_unique<GradientPlacement>(protocol);
}

Hunters& add_hunters(World& world, EventLoop& loop, gradient::Search search) {
  return world.emplace<Protocol>(loop, read_protocol_options(world, loop.hosts(), search));
}

}  // namespace egret
