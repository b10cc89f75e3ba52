#include <fmt/core.h>

#include <algorithm>

#include "sim/simgrid/gradient/protocol.hpp"

namespace egret {
namespace {

/// Well above the longest time for which a waiting hunter sleeps.
constexpr int kLeasesOfAStall = 1000;
constexpr int kRepairsOfAStall = 50;

}  // namespace

void Protocol::on_node_change(NodeId node, bool up) {
  film_.add("node", node, node);
  is_up_[node] = up;
  up ? nodes_[node].reboot() : nodes_[node].crash();
  for (const NodeId neighbour : options_.neighbours[node]) refresh_link(node, neighbour);

  // A job whose hunter died is submitted again on another node. What that hunter reserved is left to expire.
  std::vector<OpenHunt> orphans = std::exchange(homeless_hunts_, {});
  std::erase_if(open_hunts_, [&](const auto& entry) {
    if (entry.second.home != node) return false;
    orphans.push_back(entry.second);
    ++restarts_;
    return true;
  });
  for (OpenHunt& hunt : orphans) begin(std::move(hunt));
}

void Protocol::follow_sleep() {
  power::Sleep* const sleep = world_.control != nullptr ? world_.control->sleep() : nullptr;
  if (sleep == nullptr) return;
  waker_.emplace(world_, *sleep, config().patience);
  sleep->listen([this](NodeId node, bool is_awake) { on_node_change(node, is_awake); });
}

void Protocol::refresh_link(NodeId a, NodeId b) {
  const bool works = is_up_[a] && is_up_[b] && !transport_.is_cut(a, b) && !transport_.is_cut(b, a);
  nodes_[a].set_link(b, works);
  nodes_[b].set_link(a, works);
}

void Protocol::follow_calendar() {
  for (const Calendar::Entry& entry : world_.machine().calendar().entries()) {
    options_.faults.last_listed_change = std::max(options_.faults.last_listed_change, entry.until);
    loop_.at(entry.until, [this, entry] {
      for (NodeId id = entry.first; id < entry.end; ++id) {
        if (is_up_[id]) nodes_[id].reopen();
      }
    });
  }
}

void Protocol::follow_link_failures() {
  const FaultPlan& plan = options_.faults;
  if (plan.links.empty()) return;
  for (NodeId id = 0; id < cluster().node_count(); ++id) {
    for (const NodeId neighbour : options_.neighbours[id]) {
      for (const std::string& link : world_.platform.route_links(id, neighbour)) {
        neighbours_across_[link].emplace_back(id, neighbour);
      }
    }
  }
}

void Protocol::on_link_change(const std::string& link, bool up) {
  transport_.set_link(link, up);
  for (const auto& [a, b] : neighbours_across_[link]) refresh_link(a, b);
}

void Protocol::follow_background_loads() {
  for (NodeId id = 0; id < cluster().node_count(); ++id) {
    const BackgroundLoad* profile = world_.platform.background_load(id);
    if (profile == nullptr) continue;
    if (!loaded_nodes_.contains(profile)) follow_background_load(*profile, 0, now());
    loaded_nodes_[profile].push_back(id);
  }
}

void Protocol::follow_background_load(const BackgroundLoad& profile, std::size_t step, Seconds round_start) {
  loop_.at(round_start + profile.steps[step].time, [this, &profile, step, round_start] {
    for (const NodeId id : loaded_nodes_.at(&profile)) nodes_[id].set_background_load(profile.steps[step].load);
    if (step + 1 < profile.steps.size()) return follow_background_load(profile, step + 1, round_start);
    if (profile.period) follow_background_load(profile, 0, round_start + *profile.period);
  });
}

// Hunters renew their leases for ever, so a hunt for nodes that never come back would keep the run alive.
void Protocol::watch_for_stall() {
  const FaultPlan& plan = options_.faults;
  const Seconds repair =
      std::max(plan.nodes.mtbf ? plan.nodes.mean_repair : 0, plan.links.mtbf ? plan.links.mean_repair : 0);
  const Seconds stall = std::max(kLeasesOfAStall * config().lease + config().patience, kRepairsOfAStall * repair);
  loop_.at(now() + stall, [this, stall] {
    is_watching_ = !open_hunts_.empty();
    if (!is_watching_) return;
    if (launched_.empty() && now() >= std::max(last_progress_, options_.faults.last_listed_change) + stall) {
      world_.give_up(fmt::format("no job has run or found its nodes for {} s", stall));
    }
    watch_for_stall();
  });
}

}  // namespace egret
