#include <algorithm>
#include <cmath>
#include <simgrid/s4u/Link.hpp>

#include "sim/output/csv.hpp"
#include "sim/simgrid/jobs/executions.hpp"

namespace egret {
namespace {

class InLoop : public Activity {
 public:
  explicit InLoop(EventLoop& loop) : loop_(loop) {}

  double stop() override {
    const double left = loop_.share_left(id_);
    loop_.cancel(id_);
    return left;
  }

 protected:
  EventLoop& loop_;
  EventLoop::ActivityId id_ = 0;
};

class Computation final : public InLoop {
 public:
  Computation(EventLoop& loop, NodeId node, int cores, double flops)
      : InLoop(loop), node_(node), cores_(cores), flops_(flops) {}

  bool start(double share, std::function<void()> done) override {
    id_ = loop_.compute(node_, cores_, share * flops_, std::move(done));
    return true;
  }

 private:
  NodeId node_;
  int cores_;
  double flops_;
};

class Transfer final : public InLoop {
 public:
  Transfer(EventLoop& loop, Network& network, NodeId from, NodeId to, double bytes)
      : InLoop(loop), network_(network), from_(from), to_(to), bytes_(bytes) {}

  bool start(double share, std::function<void()> done) override {
    path_ = network_.path(from_, to_);
    if (path_.exists) id_ = loop_.transfer(from_, to_, share * bytes_, std::move(done), path_.detour);
    return path_.exists;
  }
  bool has_new_route() override { return network_.path(from_, to_) != path_; }

 private:
  Network& network_;
  NodeId from_;
  NodeId to_;
  double bytes_;
  Network::Path path_;
};

class Task final : public InLoop {
 public:
  Task(EventLoop& loop, Network& network, Traffic& detours, BytesByLink& carried, ParallelTask task)
      : InLoop(loop), network_(network), detours_(detours), carried_(carried), task_(std::move(task)) {}

  bool start(double share, std::function<void()> done) override {
    std::optional<ParallelTask> part = as_routed();
    if (!part) return false;
    loads_ = part->loads;
    part->scale(share_ = share);
    id_ = loop_.run_task(*std::move(part), std::move(done));
    return true;
  }
  double stop() override {
    const double left = InLoop::stop();
    for (const auto& [link, bytes] : loads_) carried_[link] += bytes * share_ * (1 - left);
    return left;
  }
  bool has_new_route() override {
    const std::optional<ParallelTask> now = as_routed();
    const auto is_same = [](const auto& one, const auto& other) {
      return one.link == other.link && std::abs(one.bytes - other.bytes) <= 1e-9 * one.bytes;  // Sums are rounded.
    };
    return !now || !std::ranges::equal(now->loads, loads_, is_same);
  }

 private:
  std::optional<ParallelTask> as_routed() {
    if (!task_.messages.empty() && !network_.is_whole()) return detours_.reroute(task_, network_, loop_.hosts());
    return ParallelTask{task_.computations, task_.loads, task_.latency, task_.least_time};
  }

  Network& network_;
  Traffic& detours_;
  BytesByLink& carried_;
  ParallelTask task_;
  std::vector<ParallelTask::LinkLoad> loads_;  ///< Of the whole task, as it is routed.
  double share_ = 0;
};

}  // namespace

std::shared_ptr<Activity> Activities::computation(NodeId node, int cores, double flops_per_core) {
  // SimGrid's model of parallel tasks crashes on a computation of several threads.
  if (hosts().platform().runs_tasks()) return task({.computations = {{node, flops_per_core}}});
  return std::make_shared<Computation>(loop_, node, cores, flops_per_core);
}

std::shared_ptr<Activity> Activities::transfer(NodeId from, NodeId to, double bytes) {
  return std::make_shared<Transfer>(loop_, network_, from, to, bytes);
}

std::shared_ptr<Activity> Activities::task(ParallelTask task) {
  return std::make_shared<Task>(loop_, network_, detours_, carried_, std::move(task));
}

/// A link's figures are those of its busier direction.
void Activities::report(Outcome& outcome) {
  constexpr std::size_t kLinksListed = 100;
  std::map<std::string, std::pair<Seconds, double>> by_name;
  for (const auto& [link, bytes] : carried_) {
    auto& most = by_name[hosts().link_name(*link)];
    most = std::max(most, {bytes / link->get_bandwidth(), bytes});
  }
  if (by_name.empty()) return;
  std::vector<std::pair<std::string, std::pair<Seconds, double>>> links(by_name.begin(), by_name.end());
  std::ranges::stable_sort(links, std::greater(), [](const auto& link) { return link.second.first; });
  links.resize(std::min(links.size(), kLinksListed));
  std::string& file = outcome.files["links.csv"] = "link,bytes,busy_time\n";
  for (const auto& [name, use] : links)
    file += fmt::format("{},{:.0f},{}\n", csv_text(name), use.second, csv_number(use.first));
}

}  // namespace egret
