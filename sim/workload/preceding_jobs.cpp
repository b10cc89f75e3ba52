#include "sim/workload/preceding_jobs.hpp"

#include <boost/pending/disjoint_sets.hpp>

namespace egret {

void link_preceding_jobs(Workload& workload, const PrecedingJobs& preceding) {
  if (preceding.empty()) return;
  std::unordered_map<std::string_view, JobId> by_name;
  for (JobId id = 0; id < workload.jobs.size(); ++id) by_name.emplace(workload.job_names[id], id);

  // A job has one predecessor at most, so a link within one chain closes a cycle.
  boost::disjoint_sets_with_storage<> chains(workload.jobs.size());
  for (const Job& job : workload.jobs) {
    const auto named = preceding.find(job.line);
    if (named == preceding.end()) continue;
    const auto predecessor = by_name.find(named->second.name);
    if (predecessor == by_name.end()) {
      ++workload.repairs["preceding job skipped or not in the log, ignored"];
    } else if (chains.find_set(std::size_t{job.request.id}) == chains.find_set(std::size_t{predecessor->second})) {
      ++workload.repairs["preceding job closes a cycle, ignored"];
    } else {
      chains.union_set(std::size_t{job.request.id}, std::size_t{predecessor->second});
      workload.dependencies.push_back({job.request.id, predecessor->second, named->second.think_time});
    }
  }
}

}  // namespace egret
