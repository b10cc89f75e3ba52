#include "sim/engine/failures/failures.hpp"

#include <algorithm>

#include "sim/engine/failures/outages.hpp"
#include "sim/engine/gradient/gradient.hpp"
#include "sim/output/csv.hpp"

namespace egret {
namespace {

const Parameter<std::string> kFailedJobs({.name = "failures.jobs",
                                          .help = "What becomes of the jobs on a node that fails.",
                                          .fallback = "requeue",
                                          .choices = {"requeue", "fail"},
                                          .used_by = "where nodes fail, by failures.node_mtbf or failures.file"});

/// Says which of the plan's failures had nothing to act on.
class UnusedFaultsNotice final : public Extension {
 public:
  UnusedFaultsNotice(Replay& replay, FaultPlan plan, bool has_messages)
      : replay_(replay), plan_(std::move(plan)), has_messages_(has_messages), first_(replay.now()) {}

  void report(Outcome& outcome) override {
    if (plan_.touches_network() && !has_messages_) {
      outcome.notices.emplace_back(
          "link failures and message faults had no effect: they act on the protocol's messages (--placement gradient)");
    }
    std::size_t listed = 0;
    std::size_t outside = 0;
    const auto count = [&](const auto& fault) {
      if (fault.from == -kNever) return;
      ++listed;
      outside += fault.until <= first_ || fault.from > replay_.now() ? 1 : 0;
    };
    std::ranges::for_each(plan_.nodes.listed, count);
    std::ranges::for_each(plan_.links.listed, count);
    std::ranges::for_each(plan_.messages, count);
    if (outside == 0) return;
    const Seconds origin = replay_.workload().origin;
    outcome.notices.push_back(fmt::format(
        "failures.file: {} within the log, which runs from {} to {} s; give times on the log's own clock",
        outside == listed ? "no failure falls" : fmt::format("{} of {} failures do not fall", outside, listed),
        csv_number(origin + first_), csv_number(origin + replay_.now())));
  }

 private:
  Replay& replay_;
  FaultPlan plan_;
  bool has_messages_;
  Seconds first_;
};

}  // namespace

void attach_failures(Scheduler& scheduler) {
  const Settings& settings = scheduler.spec().settings;
  Platform& platform = scheduler.platform();
  const FaultPlan plan = read_fault_plan(settings, platform).counted_from_origin(scheduler.workload());
  if (plan.empty()) return;
  scheduler.add(std::make_unique<UnusedFaultsNotice>(scheduler, plan, runs_protocol(scheduler.spec())));
  if (plan.nodes.empty()) return;
  using enum Scheduler::OnFailure;
  const auto action = settings.get(kFailedJobs) == "requeue" ? kRequeue : kFail;
  Outages::Targets nodes{
      "node", platform.cluster().node_count(), [&platform](NodeId node) { return platform.node_name(node); },
      [&scheduler, action](NodeId node, bool up) { up ? scheduler.node_up(node) : scheduler.node_down(node, action); }};
  scheduler.add(std::make_unique<Outages>(scheduler, plan.nodes, std::move(nodes)));
}

}  // namespace egret
