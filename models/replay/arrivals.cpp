#include "models/replay/arrivals.hpp"

#include <algorithm>

namespace egret {

Arrivals::Arrivals(Workload& workload, TimeGrid grid)
    : jobs_(workload.jobs), grid_(grid), dependencies_(workload.dependencies) {
  std::ranges::stable_sort(dependencies_, {}, &Dependency::predecessor);
  for (const Dependency& dependency : dependencies_) logged_submits_.push_back(jobs_[dependency.job].request.submit);
  reset();
}

void Arrivals::reset() {
  next_ = 0;
  released_ = {};
  predecessors_.assign(dependencies_.empty() ? 0 : jobs_.size(), 0);
  is_dependent_.resize(predecessors_.size());
  for (std::size_t index = 0; index < dependencies_.size(); ++index) {
    const JobId job = dependencies_[index].job;
    jobs_[job].request.submit = logged_submits_[index];
    ++predecessors_[job];
    is_dependent_[job] = true;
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
    submit = std::max(submit, grid_.after(now, dependency.delay));
    if (--predecessors_[dependency.job] > 0) continue;
    released_.emplace(submit, dependency.job);
    find_next();
  }
}

}  // namespace egret
