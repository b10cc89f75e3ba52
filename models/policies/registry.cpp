#include "models/policies/registry.hpp"

#include <algorithm>
#include <stdexcept>

#include "models/policies/built_in.hpp"
#include "models/policies/fuzzy/fuzzy_policies.hpp"
#include "models/policies/lists/list_scheduling.hpp"

namespace egret {
namespace {

constexpr PolicyTraits kByArrivalAlone{.reads_requests = false, .reads_priorities = false};
constexpr PolicyTraits kBaseline{.reads_priorities = false};
constexpr PolicyTraits kYardstick{.reads_requests = false, .reads_priorities = false, .places_jobs = true};

PolicyEntry decentralised(std::string name, std::string help, gradient::Search search) {
  PolicyTraits traits = kYardstick;
  traits.sends_messages = true;
  return {std::move(name), std::move(help),
          [search](PolicyContext& context) { return make_decentralised(context, search); }, traits};
}

std::vector<PolicyEntry> built_in_policies() {
  using enum gradient::Search;
  return {
      {"fcfs", "First come, first served.", baseline::fcfs, kByArrivalAlone},
      {"easy", "FCFS with backfilling that never delays the first blocked job.", baseline::easy, kBaseline},
      {"easy-sjbf", "EASY that tries the shortest requests first when backfilling.", baseline::easy_sjbf, kBaseline},
      {"easy-plus-plus", "easy-sjbf on the mean of each user's last two run times.", baseline::easy_plus_plus,
       kBaseline},
      {"conservative", "Backfilling with a reservation for every job.", baseline::conservative, kBaseline},
      {"sjf", "Shortest job first, with backfilling.", baseline::sjf, kBaseline},
      {"saf", "Smallest area (time x cores) first, with backfilling.", baseline::saf, kBaseline},
      {"wfp3", "Highest (wait / time)^3 x cores first, with backfilling.", baseline::wfp3, kBaseline},
      {"f1", "Lowest log10(time) x cores + 870 log10(submission) first, with backfilling.", baseline::f1, kBaseline},
      {"fuzzy", "Orders and backfills by a fuzzy evaluation of each job. No learning.", make_fuzzy_policy},
      {"neuro-fuzzy",
       "The same on the estimates of a classifier that learns from each finished job.",
       [](PolicyContext& context) { return make_neuro_fuzzy_policy(context); },
       {},
       make_combination},
      {"slurm",
       "Slurm's scheduler, under the platform's slurm.conf.",
       make_slurm_policy,
       {.reads_priorities = false, .follows_slurm = true}},
      {"heft", "Subprograms by upward rank, each on the node class where it ends first.", make_heft, kBaseline},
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
       {.reads_requests = false, .reads_priorities = false, .is_record = true}},
  };
}

std::vector<PolicyEntry>& the_registry() {
  static std::vector<PolicyEntry> registry = built_in_policies();
  return registry;
}

}  // namespace

const std::vector<PolicyEntry>& policy_registry() { return the_registry(); }

const PolicyEntry& known_policy(std::string_view name) {
  std::vector<std::string> names;
  for (const PolicyEntry& entry : policy_registry()) {
    if (entry.name == name) return entry;
    names.push_back(entry.name);
  }
  throw InputError("{}", unknown_name("policy", name, names));
}

void register_policy(PolicyEntry entry) {
  if (std::ranges::count(the_registry(), entry.name, &PolicyEntry::name) > 0)
    throw std::logic_error("the policy " + entry.name + " is registered twice");
  the_registry().push_back(std::move(entry));
}

}  // namespace egret
