#include "models/policies/registry.hpp"

#include <algorithm>
#include <stdexcept>

#include "models/policies/baselines.hpp"
#include "models/policies/fuzzy_policies.hpp"

namespace egret {
namespace {

std::vector<PolicyEntry>& policy_entries() {
  static std::vector<PolicyEntry> entries{
      {"fcfs", "First come, first served.", baseline::fcfs},
      {"easy", "FCFS with backfilling that never delays the first blocked job.", baseline::easy},
      {"easy-sjbf", "EASY that tries the shortest requests first when backfilling.", baseline::easy_sjbf},
      {"easy-plus-plus", "easy-sjbf on the mean of each user's last two run times.", baseline::easy_plus_plus},
      {"conservative", "Backfilling with a reservation for every job.", baseline::conservative},
      {"sjf", "Shortest job first, with backfilling.", baseline::sjf},
      {"saf", "Smallest area (time x cores) first, with backfilling.", baseline::saf},
      {"wfp3", "Highest (wait / time)^3 x cores first, with backfilling.", baseline::wfp3},
      {"f1", "Lowest log10(time) x cores + 870 log10(submission) first, with backfilling.", baseline::f1},
      {"fuzzy", "Orders and backfills by a fuzzy evaluation of each job. No learning.", make_fuzzy_policy},
      {"neuro-fuzzy", "The same on the estimates of a classifier that learns from each finished job.",
       [](PolicyContext& context) { return make_neuro_fuzzy_policy(context); }},
  };
  return entries;
}

}  // namespace

const std::vector<PolicyEntry>& registered_policies() { return policy_entries(); }

void register_policy(PolicyEntry entry) {
  if (std::ranges::count(policy_entries(), entry.name, &PolicyEntry::name) > 0) {
    throw std::logic_error("the policy " + entry.name + " is registered twice");
  }
  policy_entries().push_back(std::move(entry));
}

}  // namespace egret
