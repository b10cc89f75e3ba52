#include "sim/engine/arrivals.hpp"

#include <algorithm>

namespace egret {

Arrivals::Arrivals(Workload& workload) : jobs_(workload.jobs), dependencies_(workload.dependencies) {
  std::ranges::stable_sort(dependencies_, {}, &Dependency::predecessor);
  predecessors_.resize(dependencies_.empty() ? 0 : jobs_.size());
  is_dependent_.resize(predecessors_.size());
  for (const Dependency& dependency : dependencies_) {
    ++predecessors_[dependency.job];
    is_dependent_[dependency.job] = true;
  }
  find_next();
}

Arrivals::Arrival Arrivals::next_logged() const {
  return {next_ < jobs_.size() ? jobs_[next_].request.submit : kNever, next_};
}

void Arrivals::find_next() {
  while (next_ < is_dependent_.size() && is_dependent_[next_]) ++next_;
  next_time_ = released_.empty() ? next_logged().first : std::min(next_logged(), released_.top()).first;
}

JobId Arrivals::pop() {
  JobId job = next_;
  if (!released_.empty() && released_.top() < next_logged()) {
    job = released_.top().second;
    released_.pop();
  } else {
    ++next_;
  }
  find_next();
  return job;
}

void Arrivals::on_done(JobId job, Seconds now) {
  for (const Dependency& dependency : std::ranges::equal_range(dependencies_, job, {}, &Dependency::predecessor)) {
    Seconds& submit = jobs_[dependency.job].request.submit;
    submit = std::max(submit, now + dependency.delay);
    if (--predecessors_[dependency.job] > 0) continue;
    released_.emplace(submit, dependency.job);
    find_next();
  }
}

}  // namespace egret
