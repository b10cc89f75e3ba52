#include "models/policies/site/priority.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace egret::slurm {
namespace {

constexpr double kMegabyte = 1 << 20;
constexpr double kHighestPriority = std::numeric_limits<std::uint32_t>::max();

/// Cores, megabytes, nodes, GPUs, and those of one type.
using Tres = std::array<double, 5>;

Tres weights_for(const TresWeights& weights, std::string_view gpu_type) {
  const auto typed = weights.typed_gpu.find(gpu_type);
  return {weights.core, weights.megabyte, weights.node, weights.gpu,
          typed != weights.typed_gpu.end() ? typed->second : 0};
}

Tres tres_of(const JobRequest& job, int cores, int nodes) {
  const double gpus = job.gpus();
  return {1.0 * cores, job.cores * static_cast<double>(job.memory_per_core) / kMegabyte, 1.0 * nodes, gpus, gpus};
}

Tres tres_of(const Partition& partition, const Cluster& cluster, std::string_view gpu_type) {
  Tres total{};
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    if (!partition.nodes[cluster.first_node(id)]) continue;
    const NodeClass& nodes = cluster.classes()[id];
    const Tres each{1.0 * nodes.cores, static_cast<double>(nodes.memory.value_or(0)) / kMegabyte, 1,
                    1.0 * nodes.accelerators, nodes.accelerator_type == gpu_type ? nodes.accelerators : 0.0};
    for (std::size_t kind = 0; kind < total.size(); ++kind) total[kind] += nodes.count * each[kind];
  }
  return total;
}

}  // namespace

Priorities::Priorities(const Site& site, const Cluster& cluster, Seconds now, Uses uses)
    : site_(site),
      cluster_(cluster),
      config_(site.scheduler.priority),
      tree_(site, config_.half_life, now),
      bills_(uses.fair_share || (config_.is_multifactor && config_.fair_share_weight > 0)),
      has_site_factor_(uses.site_factor) {
  const auto raise = [](bool normalizes, double& top, std::int64_t priority) {
    if (normalizes) top = std::max(top, static_cast<double>(priority));
  };
  for (const QueueRule& queue : site.queues)
    raise(config_.normalizes_partition, top_partition_, queue.priority_job_factor);
  for (const auto& [name, qos] : site.qos) raise(config_.normalizes_qos, top_qos_, qos.priority);
  for (const auto& [name, account] : site.accounts) {
    raise(config_.normalizes_association, top_association_, account.priority.value_or(0));
    for (const auto& [user, member] : account.members)
      raise(config_.normalizes_association, top_association_, member.priority.value_or(0));
  }
}

bool Priorities::change_with_time() const {
  return bills_ || has_site_factor_ || (config_.is_multifactor && config_.age_weight > 0);
}

void Priorities::admit(Candidate& job, Seconds now) {
  job.association =
      tree_.association(site_.user_of({.user = job.submission.user}), job.shape().account, job.partition->name());
  const Factors fixed = config_.is_multifactor ? fixed_factors(job) : Factors();
  job.fixed_priority = fixed.association + fixed.size + fixed.partition + fixed.qos + fixed.tres;
  update(job, now);
}

void Priorities::recalculate(Seconds now) {
  if (bills_) tree_.recalculate(now);
}

void Priorities::update(Candidate& job, Seconds now) {
  job.ranked_at = now;
  double sum = job.fixed_priority + job.site_factor;
  if (config_.is_multifactor) {
    sum += config_.age_weight * age_factor(job) - job.nice;
    sum += config_.fair_share_weight > 0 ? config_.fair_share_weight * fair_share(job) : 0;
  } else if (!has_site_factor_) {
    sum = kHighestPriority;
  }
  job.priority = static_cast<std::int64_t>(std::clamp(sum, 1.0, kHighestPriority));
}

Priorities::Factors Priorities::factors(const Candidate& job) {
  Factors all = fixed_factors(job);
  all.age = config_.age_weight * age_factor(job);
  all.fair_share = config_.fair_share_weight * tree_.factor(job.association);
  return all;
}

Priorities::Factors Priorities::fixed_factors(const Candidate& job) const {
  const QueueRule* const partition = job.partition->rule;
  const auto qos = static_cast<double>(job.qos != nullptr ? job.qos->priority : 0);
  return {.association = config_.association_weight * association_priority(job) / top_association_,
          .size = config_.size_weight * std::clamp(size_factor(job), 0.0, 1.0),
          .partition =
              config_.partition_weight * (partition != nullptr ? partition->priority_job_factor : 1) / top_partition_,
          .qos = config_.qos_weight * qos / top_qos_,
          .tres = weighted_tres(job)};
}

double Priorities::age_factor(const Candidate& job) const {
  const Seconds age = job.ranked_at - (config_.ages_from_submission ? job.submission.time : job.eligible);
  return age >= config_.max_age ? 1 : std::max(0.0, age / config_.max_age);
}

double Priorities::size_factor(const Candidate& job) const {
  const double nodes = 1.0 * job.fewest_nodes() / cluster_.node_count();
  const double cores = 1.0 * job.job->cores / cluster_.core_count();
  const double minutes = std::max(1.0, job.job->limit / 60);
  const double size = config_.size_is_per_minute ? std::max(nodes, cores) / minutes : (nodes + cores) / 2;
  return config_.favours_small ? 1 - size : size;
}

double Priorities::association_priority(const Candidate& job) const {
  for (const Association* association :
       site_.associations(site_.user_of({.user = job.submission.user}), job.shape().account, job.partition->name())) {
    if (association->priority) return static_cast<double>(*association->priority);
  }
  return 0;
}

double Priorities::weighted_tres(const Candidate& job) const {
  const Tres weights = weights_for(config_.tres_weights, job.shape().gpu_type);
  if (weights == Tres{}) return 0;
  const Tres asked = tres_of(*job.job, job.job->cores, job.fewest_nodes());
  const Tres whole = tres_of(*job.partition, cluster_, job.shape().gpu_type);
  double sum = 0;
  for (std::size_t kind = 0; kind < asked.size(); ++kind) {
    const double unit = config_.normalizes_tres ? whole[kind] : 1;
    if (unit > 0) sum += weights[kind] * asked[kind] / unit;
  }
  return sum;
}

void Priorities::bill(const Candidate& job, const RunningJob& running, int sign, Seconds now) {
  if (!bills_) return;
  const int cores = running.held_cores();
  double rate = cores;
  if (const auto weights = config_.billing.find(job.partition->name()); weights != config_.billing.end()) {
    Tres billed = weights_for(weights->second, cluster_.classes()[running.grant[0].node_class].accelerator_type);
    std::ranges::transform(billed, tres_of(*job.job, cores, static_cast<int>(shares_of(running, cluster_).size())),
                           billed.begin(), std::multiplies());
    rate = config_.bills_largest ? std::ranges::max(billed) : std::accumulate(billed.begin(), billed.end(), 0.0);
  }
  tree_.add_rate(job.association, sign * rate * (job.qos != nullptr ? job.qos->usage_factor : 1), now);
}

}  // namespace egret::slurm
