#include <algorithm>

#include "models/core/error.hpp"
#include "sim/output/csv.hpp"
#include "sim/world/world.hpp"

namespace egret {
namespace {

const Parameter<std::string> kFailedJobs({.name = "failures.jobs",
                                          .help = "What becomes of the jobs on a node that fails.",
                                          .fallback = "requeue",
                                          .choices = {"requeue", "fail"},
                                          .used_by = "where nodes fail, by failures.node_mtbf or failures.file"});

/// Says how many of the listed failures lie outside the run, which began at `first`.
std::string unused_faults_notice(World& world, Seconds first) {
  std::size_t listed = 0;
  std::size_t outside = 0;
  const auto count = [&](const auto& fault) {
    if (fault.from == -kNever) return;
    ++listed;
    outside += fault.until <= first || fault.from > world.now() ? 1 : 0;
  };
  for (const OutagePlan* plan : {&world.faults.nodes, &world.faults.links, &world.faults.scheduler})
    std::ranges::for_each(plan->listed, count);
  std::ranges::for_each(world.faults.messages, count);
  if (outside == 0) return {};
  const Seconds origin = world.workload().origin;
  return fmt::format(
      "failures.file: {} within the log, which runs from {} to {} s; give times on the log's own clock",
      outside == listed ? "no failure falls" : fmt::format("{} of {} failures do not fall", outside, listed),
      csv_number(origin + first), csv_number(origin + world.now()));
}

}  // namespace

void add_failures(World& world) {
  const Settings& settings = world.settings;
  Platform& platform = world.platform;
  const FaultPlan& plan = world.faults;
  if (plan.empty() && plan.scheduler.empty()) return;
  world.notice_at_end([&world, first = world.now()] { return unused_faults_notice(world, first); });
  std::vector<std::string>& notices = world.workload().notices;
  const bool has_messages = world.runs_protocol();
  const bool uses_links =
      has_messages || !world.traits.places_jobs || platform.runs_tasks() || world.workload().programs;
  if (!plan.messages.empty() && !has_messages)
    notices.emplace_back("message faults had no effect: they act on the protocol's messages (--placement gradient)");
  if (!plan.links.empty() && !uses_links)
    notices.push_back(fmt::format("link failures had no effect on {}, which sends no messages", world.spec.policy));
  if (!plan.scheduler.empty() && world.traits.places_jobs)
    notices.push_back(fmt::format("failures of the scheduler had no effect on {}, which has none", world.spec.policy));
  if (!plan.links.empty() && uses_links) {
    OutageTargets links{"link", static_cast<int>(plan.link_names.size()),
                        [&plan](int link) { return plan.link_names[link]; },
                        [&world](int link, bool up) {
                          world.network.set_link(link, up);
                          world.network_changed();
                        }};
    add_outages(world, plan.links, std::move(links));
  }
  if (plan.nodes.empty()) return;
  using enum World::OnFailure;
  const auto action = settings.get(kFailedJobs) == "requeue" ? kRequeue : kFail;
  OutageTargets nodes{"node", platform.cluster().node_count(),
                      [&platform](NodeId node) { return platform.cluster().node_name(node); },
                      [&world, action](NodeId node, bool up) {
                        world.network.set_node(node, up);
                        up ? world.node_up(node) : world.node_down(node, action);
                        world.network_changed();
                      }};
  add_outages(world, plan.nodes, std::move(nodes));
}

}  // namespace egret
