#include "models/policies/site/suspensions.hpp"

#include <utility>

namespace egret::slurm {

void Suspensions::add(Suspended job, Dispatcher& dispatcher) {
  job.cores_kept.resize(job.place.nodes.size());
  set_aside_memory(job, 1, dispatcher);
  const auto tier = [&](const Suspended& one) { return dispatcher.machine().pools().of(*one.as_run).tier; };
  const auto later = std::ranges::find_if(jobs_, [&](const Suspended& other) { return tier(other) <= tier(job); });
  jobs_.insert(later, std::move(job));
}

void Suspensions::set_aside_memory(const Suspended& job, int sign, Dispatcher& dispatcher) {
  const Cluster& cluster = dispatcher.machine().cluster();
  for (const auto& [node, room] : job.place.nodes)
    dispatcher.set_aside({node, room.kept_in_suspension(cluster.classes()[cluster.class_of_node(node)])}, sign);
}

void Suspensions::keep_free_cores(Suspended& job, Dispatcher& dispatcher) {
  for (std::size_t index = 0; index < job.cores_kept.size(); ++index) {
    const auto& [node, room] = job.place.nodes[index];
    const int more = std::min(room.cores - job.cores_kept[index], dispatcher.machine().room(node).cores);
    if (more <= 0) continue;
    dispatcher.set_aside({node, {more}}, 1);
    job.cores_kept[index] += more;
  }
}

bool Suspensions::free_kept_cores(Suspended& job, Dispatcher& dispatcher) {
  const bool had_any = std::ranges::max(job.cores_kept) > 0;
  for (std::size_t index = 0; had_any && index < job.cores_kept.size(); ++index)
    dispatcher.set_aside({job.place.nodes[index].node, {std::exchange(job.cores_kept[index], 0)}}, -1);
  return had_any;
}

bool Suspensions::lend(const JobRequest& borrower, const std::function<bool(const Candidate&)>& test,
                       Dispatcher& dispatcher) {
  bool has_lent = false;
  for (Suspended& one : jobs_) {
    if (!test(one.job->as_started) || !free_kept_cores(one, dispatcher)) continue;
    one.job->leaves_for = &borrower;
    has_lent = true;
  }
  return has_lent;
}

void Suspensions::take_back(const JobRequest* borrower, Dispatcher& dispatcher) {
  for (Suspended& one : jobs_) {
    if (borrower != nullptr && one.job->leaves_for != borrower) continue;
    one.job->leaves_for = nullptr;
    keep_free_cores(one, dispatcher);
  }
}

void Suspensions::resume(Dispatcher& dispatcher, const Release& release) {
  const Machine& machine = dispatcher.machine();
  for (Suspended& one : jobs_) free_kept_cores(one, dispatcher);
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    const auto one = next++;
    if (one->job->leaves_for != nullptr) continue;
    set_aside_memory(*one, -1, dispatcher);
    const bool is_whole =
        std::ranges::all_of(one->place.nodes, [&](const NodeShare& share) { return machine.is_up(share.node); });
    if (!is_whole || (machine.allows(*one->as_run, one->place) && machine.has_power(*one->as_run, one->place.grant))) {
      release(std::move(*one), is_whole);
      jobs_.erase(one);
    } else {
      set_aside_memory(*one, 1, dispatcher);
      keep_free_cores(*one, dispatcher);
    }
  }
}

}  // namespace egret::slurm
