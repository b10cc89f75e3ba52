#include "models/policies/slurm/priority.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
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

FairTree::FairTree(const Site& site, Seconds half_life, Seconds now)
    : site_(site), half_life_(half_life), start_(now), places_{{.since = now}}, accounts_{{"root", 0}, {"", 0}} {
  if (const Account* root = site.find_account("root")) places_[0].usage = root->usage;
  for (const auto& [name, account] : site.accounts) {
    account_id(name);
    for (const auto& [user, member] : account.members) association(user, name, member.partition);
  }
  recalculate(now);
}

FairTree::Id FairTree::add(Id parent, std::optional<std::int64_t> shares, bool is_user, double usage) {
  places_[parent].children.push_back(places_.size());
  places_.push_back({.parent = parent, .shares = shares, .is_user = is_user, .usage = usage, .since = start_});
  users_ += is_user ? 1 : 0;
  is_ranked_ = false;
  return places_.size() - 1;
}

/// An account with Fairshare=parent is no level of the tree: its children are its parent's.
FairTree::Id FairTree::account_id(std::string_view name) {
  if (const auto known = accounts_.find(name); known != accounts_.end()) return known->second;
  const Account* const account = site_.find_account(name);
  Id id = account != nullptr ? account_id(account->parent) : add(0, 1, false, 0);
  if (account != nullptr && account->shares) id = add(id, account->shares, false, 0);
  if (account != nullptr) places_[id].usage += account->usage;
  return accounts_[std::string(name)] = id;
}

FairTree::Id FairTree::association(std::string_view user, std::string_view account, std::string_view partition) {
  const Member* const member = site_.find_member(user, account, partition);
  const std::tuple key(user, account, member != nullptr ? std::string_view(member->partition) : std::string_view());
  if (const auto known = members_.find(key); known != members_.end()) return known->second;
  const Id parent = account_id(account);
  const Id id = member != nullptr ? add(parent, member->shares, true, member->usage) : add(parent, 1, true, 0);
  return members_.emplace(key, id).first->second;
}

void FairTree::decay(Place& place, Seconds now) const {
  const Seconds passed = now - std::exchange(place.since, now);
  if (half_life_ == 0) {
    place.usage += place.rate * passed;
    return;
  }
  const double kept = std::exp2(-passed / half_life_);
  place.usage = place.usage * kept + place.rate * (1 - kept) * half_life_ / std::numbers::ln2;
}

void FairTree::add_rate(Id id, double rate, Seconds now) {
  decay(places_[id], now);
  places_[id].rate = std::max(0.0, places_[id].rate + rate);
}

void FairTree::recalculate(Seconds now) {
  for (Place& place : places_) {
    decay(place, now);
    place.total = place.usage;
  }
  for (Id id = places_.size() - 1; id > 0; --id) places_[places_[id].parent].total += places_[id].total;
  is_ranked_ = false;
}

double FairTree::factor(Id id) {
  if (!std::exchange(is_ranked_, true)) {
    for (const Place& place : places_) compute_levels(place);
    Ranking ranking{users_, users_};
    rank(places_[0].children, false, ranking);
  }
  return static_cast<double>(places_[id].rank) / users_;
}

void FairTree::compute_levels(const Place& account) {
  double all_shares = 0;
  for (const Id child : account.children) all_shares += static_cast<double>(places_[child].shares.value_or(0));
  for (const Id id : account.children) {
    Place& child = places_[id];
    if (child.shares == 0) {
      child.level = 0;
    } else if (!child.shares || child.total == 0) {
      child.level = kNever;
    } else {
      child.level = static_cast<double>(*child.shares) / all_shares / (child.total / account.total);
    }
  }
}

/// Tied users share a rank, tied accounts pool their children, and a user shares it with a tied account's first user.
void FairTree::rank(std::vector<Id> siblings, bool starts_tied, Ranking& ranking) {
  std::ranges::sort(siblings, {}, [&](Id id) { return std::pair(-places_[id].level, !places_[id].is_user); });
  for (std::size_t next = 0; next < siblings.size();) {
    Place& place = places_[siblings[next]];
    const bool is_tied = next == 0 ? starts_tied : places_[siblings[next - 1]].level == place.level;
    if (place.is_user) {
      place.rank = ranking.last = is_tied ? ranking.last : ranking.left;
      --ranking.left;
      ++next;
      continue;
    }
    std::vector<Id> pooled;
    for (; next < siblings.size() && places_[siblings[next]].level == place.level; ++next) {
      std::ranges::copy(places_[siblings[next]].children, std::back_inserter(pooled));
    }
    rank(std::move(pooled), is_tied, ranking);
  }
}

Priorities::Priorities(const Site& site, const Cluster& cluster, Seconds now)
    : site_(site), cluster_(cluster), config_(site.scheduler.priority), tree_(site, config_.half_life, now) {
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
  return config_.is_multifactor && config_.age_weight + config_.fair_share_weight > 0;
}

void Priorities::admit(Candidate& job, Seconds now) {
  job.association = tree_.association(site_.user_of(*job.job), job.shape().account, job.partition->name());
  job.priority = static_cast<std::int64_t>(kHighestPriority);
  if (!config_.is_multifactor) return;
  const Factors fixed = fixed_factors(job);
  job.fixed_priority = fixed.association + fixed.size + fixed.partition + fixed.qos + fixed.tres;
  update(job, now);
}

void Priorities::recalculate(Seconds now) {
  if (config_.fair_share_weight > 0) tree_.recalculate(now);
}

void Priorities::update(Candidate& job, Seconds now) {
  job.ranked_at = now;
  const double fair_share = config_.fair_share_weight > 0 ? tree_.factor(job.association) : 0;
  const double sum = job.fixed_priority + config_.age_weight * age_factor(job) + config_.fair_share_weight * fair_share;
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
       site_.associations(site_.user_of(*job.job), job.shape().account, job.partition->name())) {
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
  if (!config_.is_multifactor || config_.fair_share_weight == 0) return;
  const int cores = running.held_cores();
  double rate = cores;
  if (const auto weights = config_.billing.find(job.partition->name()); weights != config_.billing.end()) {
    Tres billed = weights_for(weights->second, cluster_.classes()[running.grant[0].node_class].accelerator_type);
    std::ranges::transform(billed, tres_of(*job.job, cores, static_cast<int>(running.shares.size())), billed.begin(),
                           std::multiplies());
    rate = config_.bills_largest ? std::ranges::max(billed) : std::accumulate(billed.begin(), billed.end(), 0.0);
  }
  tree_.add_rate(job.association, sign * rate * (job.qos != nullptr ? job.qos->usage_factor : 1), now);
}

}  // namespace egret::slurm
