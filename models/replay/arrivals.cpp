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
  stages_.assign(predecessors_.size(), 0);
  put_off_.assign(predecessors_.size(), 0);
  for (std::size_t index = 0; index < dependencies_.size(); ++index) {
    const JobId job = dependencies_[index].job;
    jobs_[job].request.submit = logged_submits_[index];
    predecessors_[job] = dependencies_[index].suffices ? 1 : predecessors_[job] + 1;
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

void Arrivals::release_successors(JobId job, Dependency::After stage, Seconds now) {
  const int reached = stages_[job];
  stages_[job] = static_cast<std::uint8_t>(std::max(reached, static_cast<int>(stage) + 1));
  for (const Dependency& dependency : std::ranges::equal_range(dependencies_, job, {}, &Dependency::predecessor)) {
    if (static_cast<int>(dependency.after) < reached || dependency.after > stage || predecessors_[dependency.job] == 0)
      continue;
    Seconds& submit = jobs_[dependency.job].request.submit;
    const Seconds later = std::max(submit, grid_.after(now, dependency.delay));
    if (!dependency.is_next_attempt) put_off_[dependency.job] += later - submit;
    submit = later;
    if (--predecessors_[dependency.job] > 0) continue;
    released_.emplace(submit, dependency.job);
    find_next();
  }
}

}  // namespace egret
