#include "sim/engine/programs/list_scheduling.hpp"

#include <cmath>
#include <map>

#include "models/core/profile.hpp"
#include "models/policies/class_choice.hpp"
#include "models/policies/expected_ends.hpp"
#include "sim/engine/programs/requests.hpp"
#include "sim/workload/programs/program_set.hpp"

namespace egret {
namespace {

class ListScheduling final : public Policy {
 public:
  ListScheduling(Scheduler& scheduler, std::unique_ptr<ListRules> rules)
      : workload_(scheduler.workload()),
        cluster_(scheduler.machine().cluster()),
        requests_(cluster_, scheduler.spec().settings),
        rules_(std::move(rules)),
        ends_(cluster_),
        free_(cluster_.class_count()) {}

  void on_arrival(const JobRequest& job, const Dispatcher& /*dispatcher*/) override {
    const program::Subprogram* subprogram = find_subprogram(workload_, job.id);
    const ClassSet homes = cluster_.homes(job);
    std::vector<ShapeOption> asked;
    for (const ClassId id : cluster_.by_speed()) {
      if (!contains(homes, id)) continue;
      const program::Shape shape{id, job.cores};
      asked.push_back({shape, subprogram != nullptr ? requests_.expected_time(*subprogram, shape)
                                                    : cluster_.duration(job.limit, id)});
    }
    queue_[{rules_->on_arrival(job), job.id}] = {&job, rules_->options(job, std::move(asked))};
  }

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& /*dispatcher*/) override {
    ends_.remove(job);
    rules_->on_finish(*job.request, ending);
  }

  void on_delayed_start(const RunningJob& job) override { ends_.restart(job); }

  void schedule(Dispatcher& dispatcher) override {
    if (queue_.empty() || dispatcher.machine().free_cores() <= 0) return;
    foresee_free_cores(dispatcher);
    int left_waiting = 0;
    for (auto next = queue_.begin();
         next != queue_.end() && left_waiting < kPlanDepth && dispatcher.machine().free_cores() > 0;) {
      const Candidate& candidate = next->second;
      if (candidate.options.empty() ? start_spread(*candidate.job, dispatcher) : plan(candidate, dispatcher)) {
        next = queue_.erase(next);
      } else if (candidate.options.empty()) {
        return;  // It has no reservation, so nothing may pass it.
      } else {
        ++next;
        ++left_waiting;
      }
    }
  }

 private:
  static constexpr int kPlanDepth = 256;  ///< Waiting jobs that one pass looks at, which bounds its time.

  struct Candidate {
    const JobRequest* job = nullptr;
    std::vector<ShapeOption> options;  ///< Empty: the job is wider than every class.
  };

  void foresee_free_cores(const Dispatcher& dispatcher) {
    ends_.correct(dispatcher.now());
    for (ClassId id = 0; id < cluster_.class_count(); ++id) free_[id].reset(dispatcher.machine().free_cores(id));
    const Seconds soon = std::nextafter(dispatcher.now(), kNever);
    for (const auto& release : ends_.releases())
      free_[release.node_class].append(std::max(release.time, soon), release.cores);
  }

  /// The plan counts cores. Memory is checked only for a start now; without it, the next job's end is the earliest.
  Seconds earliest_start(const JobRequest& job, const ShapeOption& option, const Dispatcher& dispatcher) const {
    const auto [node_class, cores] = option.shape;
    const Profile& free = free_[node_class];
    const Seconds start = free.earliest(cores, option.time, dispatcher.now());
    if (start > dispatcher.now() || dispatcher.machine().fits(reshaped(job, option.shape), {{node_class, cores}}))
      return start;
    const Seconds later = free.next_rise(start);
    return later == kNever ? kNever : free.earliest(cores, option.time, later);
  }

  JobRequest reshaped(const JobRequest& job, program::Shape shape) const {
    JobRequest request = job;
    if (shape.cores != job.cores || !contains(job.allowed_classes, shape.node_class)) {
      requests_.apply(*find_subprogram(workload_, job.id), {shape.cores, ClassSet{1} << shape.node_class}, request);
    }
    return request;
  }

  /// True if the job started.
  bool plan(const Candidate& candidate, Dispatcher& dispatcher) {
    const ShapeOption* best = nullptr;
    Seconds best_start = kNever;
    double least_penalty = kNever;
    for (const ShapeOption& option : candidate.options) {
      if (rules_->penalty(option, 0) >= least_penalty) continue;
      const Seconds start = earliest_start(*candidate.job, option, dispatcher);
      const double penalty = start == kNever ? kNever : rules_->penalty(option, start - dispatcher.now());
      if (penalty >= least_penalty) continue;
      best = &option;
      best_start = start;
      least_penalty = penalty;
    }
    if (best == nullptr) return false;
    const auto [node_class, cores] = best->shape;
    free_[node_class].add(best_start, best_start + best->time, -cores);
    if (best_start > dispatcher.now()) return false;

    JobRequest& request = workload_.jobs[candidate.job->id].request;
    request = reshaped(request, best->shape);
    const Seconds estimate = std::min(best->time / cluster_.duration(1, node_class), request.limit);
    ends_.add(dispatcher.start(request, {{node_class, cores}}, estimate), estimate);
    return true;
  }

  bool start_spread(const JobRequest& job, Dispatcher& dispatcher) {
    const auto grant =
        spread(job, cluster_.by_speed(), [&](ClassId id) { return dispatcher.machine().supply(job, id); });
    if (!grant) return false;
    const RunningJob& running = dispatcher.start(job, *grant, job.limit);
    ends_.add(running, job.limit);
    for (const auto [node_class, cores] : *grant) free_[node_class].add(running.start, running.deadline, -cores);
    return true;
  }

  Workload& workload_;
  const Cluster& cluster_;
  SubprogramRequests requests_;
  std::unique_ptr<ListRules> rules_;
  ExpectedEnds ends_;
  std::vector<Profile> free_;  ///< Cores, by class.
  std::map<std::pair<ListRules::Rank, JobId>, Candidate> queue_;
};

}  // namespace

std::unique_ptr<Policy> make_list_scheduling(Scheduler& scheduler, std::unique_ptr<ListRules> rules) {
  return std::make_unique<ListScheduling>(scheduler, std::move(rules));
}

}  // namespace egret
