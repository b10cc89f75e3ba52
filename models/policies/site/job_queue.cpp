#include "models/policies/site/job_queue.hpp"

#include <algorithm>
#include <ranges>

namespace egret::slurm {
namespace {

constexpr auto kPlaceInQueue = [](const Candidate* job) {
  return std::tuple(!job->has_reservation, -job->partition->tier, -job->priority, job->submission.time, job->job->id,
                    job->partition->index);
};

NodeSet nodes_of(const Cluster& cluster, const std::vector<ClassId>& classes) {
  NodeSet nodes(cluster.node_count());
  for (const ClassId id : classes) nodes.add(cluster.first_node(id), cluster.first_node(id + 1));
  return nodes;
}

template <class Test>
std::vector<ClassId> classes_where(const Cluster& cluster, Test test) {
  std::vector<ClassId> classes;
  std::ranges::copy_if(cluster.by_speed(), std::back_inserter(classes), test);
  return classes;
}

}  // namespace

JobQueue::JobQueue(const Site& site, const Cluster& cluster, Priorities& priorities, const Preemption& preemption)
    : site_(site), cluster_(cluster), priorities_(priorities), preemption_(preemption), quotas_(site) {
  const bool prefers_least_loaded = site.node_use.prefers_least_loaded.value_or(false);
  for (const QueueRule& rule : site.queues) {
    const auto classes = classes_where(cluster, [&](ClassId id) { return rule.limits.allows(id); });
    partitions_.push_back({&rule, partitions_.size(), nodes_of(cluster, classes), rule.priority_tier,
                           rule.node_use.prefers_least_loaded.value_or(prefers_least_loaded)});
  }
  if (partitions_.empty())
    partitions_.push_back({nullptr, 0, nodes_of(cluster, cluster.by_speed()), 1, prefers_least_loaded});
  lengths_.resize(partitions_.size());
}

const Kind* JobQueue::kind_of(const JobRequest& job, const Partition& partition) {
  const KindKey key(job.cores, job.memory_per_core, job.allowed_classes, job.shape, partition.index);
  if (const auto known = kinds_.find(key); known != kinds_.end()) return &known->second;
  const Demand demand(job, cluster_);
  const auto classes = classes_where(cluster_, [&](ClassId id) {
    return (job.shape_or_plain().is_joint || partition.nodes[cluster_.first_node(id)]) && cluster_.suits(job, id) &&
           !is_nothing(demand.supply(id, Room::of_idle(cluster_.classes()[id])));
  });
  const auto [nodes, is_new] = nodes_by_classes_.try_emplace(classes);
  if (is_new) nodes->second = nodes_of(cluster_, classes);
  const Kind kind{kinds_.size(), demand, &nodes->second, classes.empty() ? 0 : classes.back()};
  return &kinds_.emplace(key, kind).first->second;
}

void JobQueue::add(const JobRequest& job, const Submission& submission, Seconds eligible, Seconds now,
                   double site_factor) {
  JobRequest owned = job;
  owned.user = submission.user;
  const auto rules = site_.queues.empty() ? std::vector<const QueueRule*>{nullptr} : site_.queues_of(job);
  for (const QueueRule* rule : rules) {
    const Partition& partition = *std::ranges::find(partitions_, rule, &Partition::rule);
    const Kind* const kind = kind_of(job, partition);
    const JobShape& shape = job.shape_or_plain();
    const Candidate described{.job = &job,
                              .owner = job.user ? *job.user + 1 : 0,
                              .has_reservation = !shape.reservation.empty() && !shape.reservations.empty(),
                              .nice = static_cast<double>(shape.nice),
                              .eligible = eligible,
                              .partition = &partition,
                              .site_factor = site_factor,
                              .submission = submission,
                              .kind = kind,
                              .limit = cluster_.duration(job.limit, kind->slowest_class),
                              .qos = site_.find_qos(shape.qos),
                              .quotas = &quotas_.of(owned, rule),
                              .usage = Usage::of(job, cluster_)};
    Candidate& added = waiting_.emplace(job.id, described)->second;
    added.can_preempt = preemption_.can_preempt_any(added);
    priorities_.admit(added, now);
    sorted_.insert(std::ranges::upper_bound(sorted_, kPlaceInQueue(&added), {}, kPlaceInQueue), &added);
    ++lengths_[partition.index];
    lengths_by_owner_.resize(std::max<std::size_t>(lengths_by_owner_.size(), added.owner + 1));
    ++lengths_by_owner_[added.owner];
  }
  lifted_.clear();
}

Candidate JobQueue::in_size(Candidate job, const JobRequest& sized) {
  job.kind = kind_of(sized, *job.partition);
  job.limit = cluster_.duration(sized.limit, job.kind->slowest_class);
  job.usage = Usage::of(sized, cluster_);
  return job;
}

void JobQueue::mark_started(Candidate& job) {
  for (auto [twin, end] = waiting_.equal_range(job.job->id); twin != end; ++twin) twin->second.has_started = true;
  started_.push_back(job.job->id);
}

void JobQueue::drop_started() {
  for (const JobId job : std::exchange(started_, {})) {
    for (auto [twin, end] = waiting_.equal_range(job); twin != end; ++twin) {
      sorted_.erase(std::ranges::lower_bound(sorted_, kPlaceInQueue(&twin->second), {}, kPlaceInQueue));
      --lengths_[twin->second.partition->index];
      --lengths_by_owner_[twin->second.owner];
    }
    waiting_.erase(job);
    lifted_.clear();
  }
}

void JobQueue::update_priorities(Seconds now) {
  constexpr std::ptrdiff_t kLookAhead = 8;
  const auto is_before = [](const Candidate* one, const Candidate* other) {
    const bool is_plain = one->partition == other->partition && one->has_reservation == other->has_reservation;
    if (is_plain && one->priority != other->priority) return one->priority > other->priority;
    return kPlaceInQueue(one) < kPlaceInQueue(other);
  };
  priorities_.recalculate(now);
  // Few jobs change places, so it merges the runs that are still in order.
  std::vector runs{sorted_.begin()};
  for (auto job = sorted_.begin(); job != sorted_.end(); ++job) {
    if (sorted_.end() - job > kLookAhead) job[kLookAhead]->prefetch();
    priorities_.update(**job, now);
    if (job != sorted_.begin() && is_before(*job, job[-1])) runs.push_back(job);
  }
  runs.push_back(sorted_.end());
  const std::size_t count = runs.size() - 1;
  if (count <= 1) return;
  for (std::size_t width = 1; width < count; width *= 2) {
    for (std::size_t run = 0; run + width < count; run += 2 * width) {
      const auto middle = runs[run + width];
      const auto first = std::upper_bound(runs[run], middle, *middle, is_before);
      const auto last = std::lower_bound(middle, runs[std::min(run + 2 * width, count)], middle[-1], is_before);
      std::inplace_merge(first, middle, last, is_before);
    }
  }
  lifted_.clear();
}

std::span<Candidate* const> JobQueue::in_order() {
  if (site_.scheduler.preemption.type != SchedulerConfig::PreemptType::kByQos) return sorted_;
  if (lifted_.empty()) lift_preemptors();
  return lifted_;
}

/// Each job moves to just before the first that it could preempt.
void JobQueue::lift_preemptors() {
  std::vector<const Candidate*> firsts;  // Of each QOS.
  for (Candidate* job : sorted_) {
    const auto is_outranked = [&](const Candidate* other) { return preemption_.outranks(*job, *other); };
    const bool passes_any = std::ranges::any_of(firsts, is_outranked);
    lifted_.insert(passes_any ? std::ranges::find_if(lifted_, is_outranked) : lifted_.end(), job);
    if (std::ranges::count(firsts, job->qos, &Candidate::qos) == 0) firsts.push_back(job);
  }
}

Candidate* JobQueue::find(JobId job) {
  const auto found = waiting_.lower_bound(job);
  return found != waiting_.end() && found->first == job ? &found->second : nullptr;
}

}  // namespace egret::slurm
