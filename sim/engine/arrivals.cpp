#include "sim/engine/arrivals.hpp"

#include <algorithm>

namespace egret {

Arrivals::Arrivals(Workload& workload) : jobs_(workload.jobs), dependencies_(workload.dependencies) {
  if (dependencies_.empty()) return;
  std::ranges::stable_sort(dependencies_, {}, &Dependency::predecessor);
  predecessors_.resize(jobs_.size());
  is_dependent_.resize(jobs_.size());
  for (const Dependency& dependency : dependencies_) {
    ++predecessors_[dependency.job];
    is_dependent_[dependency.job] = true;
  }
  skip_dependent_jobs();
}

void Arrivals::skip_dependent_jobs() {
  while (next_ < is_dependent_.size() && is_dependent_[next_]) ++next_;
}

Arrivals::Arrival Arrivals::next_logged() const {
  return {next_ < jobs_.size() ? jobs_[next_].request.submit : kNever, next_};
}

Seconds Arrivals::next_time() const {
  return released_.empty() ? next_logged().first : std::min(next_logged(), released_.top()).first;
}

std::optional<JobId> Arrivals::pop(Seconds now) {
  if (next_time() > now) return std::nullopt;
  if (!released_.empty() && released_.top() < next_logged()) {
    const JobId job = released_.top().second;
    released_.pop();
    return job;
  }
  const JobId job = next_++;
  skip_dependent_jobs();
  return job;
}

void Arrivals::on_done(JobId job, Seconds now) {
  for (const Dependency& dependency : std::ranges::equal_range(dependencies_, job, {}, &Dependency::predecessor)) {
    Seconds& submit = jobs_[dependency.job].request.submit;
    submit = std::max(submit, now + dependency.delay);
    if (--predecessors_[dependency.job] == 0) released_.emplace(submit, dependency.job);
  }
}

}  // namespace egret
