#include "models/policies/registry.hpp"

#include <algorithm>
#include <stdexcept>

#include "models/core/containers.hpp"
#include "models/policies/built_in.hpp"
#include "models/policies/fuzzy/fuzzy_policies.hpp"
#include "models/policies/lists/list_scheduling.hpp"

namespace egret {
namespace {

constexpr PolicyTraits kYardstick{.reads_requests = false, .reads_priorities = false, .places_jobs = true};

PolicyEntry decentralised(std::string name, std::string help, gradient::Search search) {
  PolicyTraits traits = kYardstick;
  traits.sends_messages = true;
  return {std::move(name), std::move(help),
          [search](PolicyContext& context) { return make_decentralised(context, search); }, traits};
}

std::vector<PolicyEntry> built_in_policies() {
  using enum gradient::Search;
  std::vector<PolicyEntry> policies = baseline_policies();
  std::ranges::move(preemptive_policies(), std::back_inserter(policies));
  const std::vector<PolicyEntry> others{
      {"fuzzy",
       "Orders and backfills by a fuzzy evaluation of each job. No learning.",
       make_fuzzy_policy,
       {.is_per_island = true}},
      {"neuro-fuzzy",
       "The same on the estimates of a classifier that learns from each finished job.",
       [](PolicyContext& context) { return make_neuro_fuzzy_policy(context); },
       {.is_per_island = true, .classifies_sizes = true},
       make_combination},
      {"slurm",
       "Slurm's scheduler, under the platform's slurm.conf.",
       make_slurm_policy,
       {.reads_priorities = false, .follows_slurm = true}},
      {"heft",
       "Subprograms by upward rank, each on the node class where it ends first.",
       make_heft,
       {.reads_priorities = false}},
      {"external",
       "Your own program or Python class decides; see external.program.",
       [](PolicyContext& context) { return context.host->connect_external_policy(); },
       {.switches_nodes = true}},
      {"agent",
       "Your trained agent picks each next job, with EASY's backfilling around it; see external.program.",
       [](PolicyContext& context) { return context.host->connect_agent(context); },
       {.reads_priorities = false}},
      decentralised("extended-gradient", "No central queue: each job hunts its nodes by Extended Gradient.",
                    kExtendedGradient),
      decentralised("plain-gradient", "No central queue: work moves down the gradient, and reserves nothing.",
                    kPlainGradient),
      decentralised("random-choice", "No central queue: each job waits for nodes drawn at random.", kRandomChoice),
      decentralised("sparrow", "No central queue: each job queues on twice the nodes it needs, and takes the first.",
                    kBatchSampling),
      {"all-knowing", "The yardstick for those four: oldest job first, with no messages.", make_all_knowing,
       kYardstick},
      {"recorded",
       "No simulation: the log's own starts, as an ordinary result.",
       [](PolicyContext& /*context*/) -> std::unique_ptr<Policy> {
         throw InputError("the policy 'recorded' makes no decisions to simulate; choose another for this");
       },
       {.reads_requests = false, .reads_priorities = false, .is_record = true}}};
  policies.insert(policies.end(), others.begin(), others.end());
  return policies;
}

std::vector<PolicyEntry>& the_registry() {
  static std::vector<PolicyEntry> registry = built_in_policies();
  return registry;
}

}  // namespace

const std::vector<PolicyEntry>& policy_registry() { return the_registry(); }

const PolicyEntry& known_policy(std::string_view name) {
  return the_registry()[index_of_name("policy", name, map_to_vector(the_registry(), &PolicyEntry::name))];
}

void register_policy(PolicyEntry entry) {
  if (std::ranges::count(the_registry(), entry.name, &PolicyEntry::name) > 0)
    throw std::logic_error("the policy " + entry.name + " is registered twice");
  the_registry().push_back(std::move(entry));
}

}  // namespace egret
