#include "models/replay/arrivals.hpp"

#include <algorithm>

#include "models/core/containers.hpp"

namespace egret {
namespace {

/// Too much happens between two arrivals for the processor to see that they are read in order.
constexpr JobId kJobsFetchedAhead = 4;

}  // namespace

Arrivals::Arrivals(Workload& workload, TimeGrid grid)
    : workload_(workload), grid_(grid), dependencies_(workload.dependencies) {
  std::ranges::stable_sort(dependencies_, {}, &Dependency::predecessor);
  if (!dependencies_.empty() || workload.feedback)
    logged_submits_ = map_to_vector(workload.jobs, [](const Job& job) { return job.request.submit; });
  if (workload.feedback) workload.feedback->logged_submits = logged_submits_;
  reset();
}

void Arrivals::reset() {
  next_ = 0;
  released_ = {};
  links_.assign(logged_submits_.size(), {});
  for (const Dependency& dependency : dependencies_) {
    int& predecessors = links_[dependency.job].predecessors;
    predecessors = dependency.suffices ? 1 : predecessors + 1;
  }
  if (workload_.feedback) sessions_.emplace(workload_);
  for (JobId job = 0; job < links_.size(); ++job) {
    workload_.jobs[job].request.submit = logged_submits_[job];
    links_[job].awaits_session = sessions_ && sessions_->holds(job);
    links_[job].is_dependent = links_[job].awaits_session || links_[job].predecessors > 0;
  }
  find_next();
}

Arrivals::Arrival Arrivals::next_logged() const {
  return {next_ < workload_.jobs.size() ? workload_.jobs[next_].request.submit : kNever, next_};
}

void Arrivals::find_next() {
  while (next_ < links_.size() && links_[next_].is_dependent) ++next_;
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
  if (next_ + kJobsFetchedAhead < workload_.jobs.size()) prefetch(workload_.jobs[next_ + kJobsFetchedAhead]);
  find_next();
  return job;
}

void Arrivals::release_if_free(JobId job) {
  Links& links = links_[job];
  if (links.predecessors > 0 || links.awaits_session) return;
  Seconds& submit = workload_.jobs[job].request.submit;
  submit = std::max(submit, links.next_attempt_at);
  links.put_off = std::max(0.0, links.not_before - submit);
  submit = std::max(submit, links.not_before);
  released_.emplace(submit, job);
  find_next();
}

void Arrivals::release_successors(JobId job, Dependency::After stage, Seconds now) {
  const int reached = links_[job].stages;
  links_[job].stages = static_cast<std::uint8_t>(std::max(reached, static_cast<int>(stage) + 1));
  for (const Dependency& dependency : std::ranges::equal_range(dependencies_, job, {}, &Dependency::predecessor)) {
    Links& links = links_[dependency.job];
    if (static_cast<int>(dependency.after) < reached || dependency.after > stage || links.predecessors == 0) continue;
    Seconds& bound = dependency.is_next_attempt ? links.next_attempt_at : links.not_before;
    bound = std::max(bound, grid_.after(now, dependency.delay));
    --links.predecessors;
    release_if_free(dependency.job);
  }
  if (!sessions_ || stage != Dependency::After::kEnd) return;
  sessions_->on_end(job, now, [this, now](JobId held, Seconds lateness) {
    workload_.jobs[held].request.submit = std::max(now, grid_.snap(logged_submits_[held] + lateness));
    links_[held].awaits_session = false;
    release_if_free(held);
  });
}

}  // namespace egret
