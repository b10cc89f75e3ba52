#include "sim/engine/failures/failures.hpp"

#include "sim/engine/failures/outages.hpp"
#include "sim/engine/gradient/gradient.hpp"

namespace egret {
namespace {

const Parameter<std::string> kFailedJobs({.name = "failures.jobs",
                                          .help = "What becomes of the jobs on a node that fails.",
                                          .fallback = "requeue",
                                          .choices = {"requeue", "fail"}});

/// Says so when the plan's network faults had nothing to act on.
class UnusedFaultsNotice final : public Extension {
 public:
  void report(Outcome& outcome) override {
    outcome.notices.emplace_back(
        "link failures and message faults had no effect: they act on the protocol's messages (--placement gradient)");
  }
};

}  // namespace

void attach_failures(Scheduler& scheduler) {
  const Settings& settings = scheduler.spec().settings;
  Platform& platform = scheduler.platform();
  const FaultPlan plan = read_fault_plan(settings, platform);
  if (plan.touches_network() && !runs_protocol(scheduler.spec())) scheduler.add(std::make_unique<UnusedFaultsNotice>());
  if (plan.nodes.empty()) return;
  using enum Scheduler::OnFailure;
  const auto action = settings.get(kFailedJobs) == "requeue" ? kRequeue : kFail;
  Outages::Targets nodes{
      "node", platform.cluster().node_count(), [&platform](NodeId node) { return platform.node_name(node); },
      [&scheduler, action](NodeId node, bool up) { up ? scheduler.node_up(node) : scheduler.node_down(node, action); }};
  scheduler.add(std::make_unique<Outages>(scheduler, plan.nodes, std::move(nodes)));
}

}  // namespace egret
