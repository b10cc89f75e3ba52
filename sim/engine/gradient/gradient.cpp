#include "sim/engine/gradient/gradient.hpp"

#include <algorithm>
#include <array>

#include "models/policies/registry.hpp"
#include "sim/engine/gradient/allocation_metrics.hpp"
#include "sim/engine/gradient/protocol.hpp"

namespace egret {
namespace {

using gradient::Search;

struct NamedSearch {
  std::string_view policy;
  Search search;
  std::string_view help;
};

constexpr std::array<NamedSearch, 3> kNamedSearches{{
    {"extended-gradient", Search::kExtendedGradient, "No central queue: each job hunts its nodes by Extended Gradient"},
    {"plain-gradient", Search::kPlainGradient, "No central queue: work moves down the gradient, and reserves nothing"},
    {"random-choice", Search::kRandomChoice, "No central queue: each job waits for nodes drawn at random"},
}};
constexpr std::string_view kAllKnowing = "all-knowing";

bool is_named_search(const std::string& policy) {
  return std::ranges::find(kNamedSearches, policy, &NamedSearch::policy) != kNamedSearches.end();
}

template <class Part, class... Arguments>
Part& add_extension(Scheduler& scheduler, Arguments&&... arguments) {
  auto part = std::make_unique<Part>(scheduler, std::forward<Arguments>(arguments)...);
  Part& added = *part;
  scheduler.add(std::move(part));
  return added;
}

/// Under a central policy, every hunter runs on the first node that is up.
class GradientPlacement final : public Placement {
 public:
  explicit GradientPlacement(Protocol& protocol) : protocol_(protocol) {}

  void acquire(const RunningJob& job) override { protocol_.hunt(job.request->id, job.grant, 0); }
  void release(const RunningJob& job) override { protocol_.release(job.request->id); }

 private:
  Protocol& protocol_;
};

/// Each job arrives at a random node, and begins its hunt at once.
class DecentralisedPolicy final : public Policy {
 public:
  DecentralisedPolicy(Scheduler& scheduler, Protocol& protocol) : scheduler_(scheduler), protocol_(protocol) {}

  void on_arrival(const JobRequest& job, const Dispatcher& /*dispatcher*/) override {
    const NodeId home = protocol_.draw(protocol_.cluster().node_count());
    protocol_.hunt(job.id, choose_classes(scheduler_.workload().jobs[job.id].request, home), home);
  }
  void on_finish(const RunningJob& job, const Ending& /*ending*/, const Dispatcher& /*dispatcher*/) override {
    protocol_.release(job.request->id);
  }
  void schedule(Dispatcher& /*dispatcher*/) override {}

 private:
  /// The fastest class that holds the job and, as far as its home knows, has a light node. Else a random one, by size.
  Grant choose_classes(const JobRequest& job, NodeId home) {
    const Cluster& cluster = protocol_.cluster();
    const ClassSet homes = cluster.homes(job);
    if (homes == 0) return span_classes(job);
    const bool has_gradient = protocol_.config().search != Search::kRandomChoice;
    ClassId drawn = 0;
    int cores = 0;
    for (const ClassId id : cluster.by_speed()) {
      if (!contains(homes, id)) continue;
      if (has_gradient && protocol_.node(home).gm().status(id).proximity != gradient::kNoLightNode) {
        return {{id, job.cores}};
      }
      cores += cluster.capacity(job, id);
      if (protocol_.draw(cores) < cluster.capacity(job, id)) drawn = id;
    }
    return {{drawn, job.cores}};
  }

  Grant span_classes(const JobRequest& job) const {
    const Cluster& cluster = protocol_.cluster();
    Grant grant;
    int missing = job.cores;
    for (const ClassId id : cluster.by_speed()) {
      const int cores = std::min(missing, cluster.capacity(job, id));
      if (cores > 0) grant.push_back({id, cores});
      missing -= cores;
    }
    return grant;
  }

  Scheduler& scheduler_;
  Protocol& protocol_;
};

/// The hunts are served oldest first too, so this is what they would reach if knowledge were free.
std::unique_ptr<Policy> make_all_knowing(Scheduler& scheduler) {
  scheduler.platform().prepare_routes();
  add_extension<AllocationMetrics>(scheduler);
  PolicyContext context = policy_context(scheduler);
  return std::ranges::find(registered_policies(), "fcfs", &PolicyEntry::name)->make(context);
}

std::unique_ptr<Policy> make_decentralised(Scheduler& scheduler, Search search) {
  Protocol& protocol = add_extension<Protocol>(scheduler, read_protocol_options(scheduler, search), Queue::kNone);
  add_extension<AllocationMetrics>(scheduler);
  return std::make_unique<DecentralisedPolicy>(scheduler, protocol);
}

}  // namespace

void attach_gradient_placement(Scheduler& scheduler) {
  const std::string& policy = scheduler.spec().policy;
  if (policy == kAllKnowing || is_named_search(policy)) return;
  Protocol& protocol =
      add_extension<Protocol>(scheduler, read_protocol_options(scheduler, Search::kExtendedGradient), Queue::kCentral);
  add_extension<AllocationMetrics>(scheduler);
  scheduler.set_placement(std::make_unique<GradientPlacement>(protocol));
}

std::vector<EnginePolicy> decentralised_policies() {
  std::vector<EnginePolicy> policies;
  policies.reserve(kNamedSearches.size() + 1);
  for (const NamedSearch& named : kNamedSearches) {
    policies.push_back(
        {std::string(named.policy), std::string(named.help),
         [search = named.search](Scheduler& scheduler) { return make_decentralised(scheduler, search); }});
  }
  policies.push_back({std::string(kAllKnowing), "The yardstick for those three: oldest job first, with no messages",
                      make_all_knowing});
  return policies;
}

bool runs_protocol(const RunSpec& spec) {
  return is_named_search(spec.policy) || (spec.placement == "gradient" && spec.policy != kAllKnowing);
}

}  // namespace egret
