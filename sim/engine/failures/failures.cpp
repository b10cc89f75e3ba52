#include "sim/engine/failures/failures.hpp"

#include <algorithm>

#include "models/policies/registry.hpp"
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

/// Says how many of the listed failures lie outside the run.
class UnusedFaultsNotice final : public Extension {
 public:
  UnusedFaultsNotice(Replay& replay, const FaultPlan& plan) : replay_(replay), plan_(plan), first_(replay.now()) {}

  void report(Outcome& outcome) override {
    std::size_t listed = 0;
    std::size_t outside = 0;
    const auto count = [&](const auto& fault) {
      if (fault.from == -kNever) return;
      ++listed;
      outside += fault.until <= first_ || fault.from > replay_.now() ? 1 : 0;
    };
    std::ranges::for_each(plan_.nodes.listed, count);
    std::ranges::for_each(plan_.links.listed, count);
    std::ranges::for_each(plan_.scheduler.listed, count);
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
  const FaultPlan& plan_;
  Seconds first_;
};

}  // namespace

void attach_failures(Scheduler& scheduler) {
  const Settings& settings = scheduler.spec().settings;
  Platform& platform = scheduler.platform();
  const FaultPlan& plan = scheduler.faults();
  if (plan.empty() && plan.scheduler.empty()) return;
  scheduler.add(std::make_unique<UnusedFaultsNotice>(scheduler, plan));
  std::vector<std::string>& notices = scheduler.workload().notices;
  const bool has_messages = runs_protocol(scheduler.spec());
  const bool uses_links = has_messages || platform.runs_tasks() || scheduler.workload().programs;
  if (!plan.messages.empty() && !has_messages)
    notices.emplace_back("message faults had no effect: they act on the protocol's messages (--placement gradient)");
  if (!plan.links.empty() && !uses_links) {
    notices.emplace_back(
        "link failures had no effect: they act on the protocol's messages (--placement gradient), and on jobs "
        "that communicate");
  }
  if (const PolicyEntry* policy = find_policy_entry(scheduler.spec().policy);
      !plan.scheduler.empty() && policy != nullptr && policy->traits.places_jobs)
    notices.push_back(fmt::format("failures of the scheduler had no effect on {}, which has none", policy->name));
  if (!plan.links.empty() && uses_links) {
    Outages::Targets links{
        "link", static_cast<int>(plan.link_names.size()), [&plan](int link) { return plan.link_names[link]; },
        [&scheduler, &plan](int link, bool up) { scheduler.link_changed(plan.link_names[link], up); }};
    scheduler.add(std::make_unique<Outages>(scheduler, plan.links, std::move(links)));
  }
  if (plan.nodes.empty()) return;
  using enum Scheduler::OnFailure;
  const auto action = settings.get(kFailedJobs) == "requeue" ? kRequeue : kFail;
  Outages::Targets nodes{
      "node", platform.cluster().node_count(), [&platform](NodeId node) { return platform.node_name(node); },
      [&scheduler, action](NodeId node, bool up) { up ? scheduler.node_up(node) : scheduler.node_down(node, action); }};
  scheduler.add(std::make_unique<Outages>(scheduler, plan.nodes, std::move(nodes)));
}

}  // namespace egret
