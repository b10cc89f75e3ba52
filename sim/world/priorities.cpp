#include "models/core/error.hpp"
#include "models/core/json.hpp"
#include "sim/world/world.hpp"

namespace egret {
namespace {

const Parameter<std::string> kPriorities(
    {.name = "policy.priorities",
     .help = "Priorities by job, user and queue, for fuzzy and neuro-fuzzy.",
     .is_file = true,
     .used_by = "by fuzzy, neuro-fuzzy, external, and a policy.score that names the priority"});

constexpr double kHighestPriority = 1e9;

/// The factor of each name in the table.
std::vector<float> read_factors(const JsonField& root, const std::string& key, const NameTable& names,
                                std::vector<std::string>& notices) {
  std::vector<float> factors(names.size(), 1);

  std::map<std::string, std::pair<float, bool>, std::less<>> given;  // the factor, and whether the name was met
  for (const auto& [name, field] : root.members(key)) {
    given[name].first = static_cast<float>(field.number(1 / kHighestPriority, kHighestPriority));
  }
  for (NameId id = 0; id < names.size(); ++id) {
    const auto found = given.find(names[id]);
    if (found == given.end()) continue;
    factors[id] = found->second.first;
    found->second.second = true;
  }
  for (const auto& [name, entry] : given) {
    if (!entry.second)
      notices.push_back(fmt::format("priorities: {} is not among the workload's {}", quote(name), key));
  }
  return factors;
}

}  // namespace

void apply_priorities(Workload& workload, const Settings& settings) {
  const auto file = settings.find(kPriorities);
  if (!file) return;
  const JsonField root = load_json(*file, 1, {"jobs", "users", "queues"});
  const auto jobs = read_factors(root, "jobs", workload.job_names, workload.notices);
  const auto users = read_factors(root, "users", workload.users, workload.notices);
  const auto queues = read_factors(root, "queues", workload.queues, workload.notices);
  for (Job& job : workload.jobs) {
    JobRequest& request = job.request;
    request.priority *=
        jobs[request.id] * (request.user ? users[*request.user] : 1) * (request.queue ? queues[*request.queue] : 1);
  }
}

}  // namespace egret
