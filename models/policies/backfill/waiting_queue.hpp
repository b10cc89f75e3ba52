#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "models/core/containers.hpp"
#include "models/policies/predictor.hpp"

namespace egret {

/// A job's position in the order of arrival.
using Ticket = std::uint64_t;

/// Waiting jobs that differ only in age. Every queue order takes them oldest first, and if the oldest cannot start then
/// none can, so a pass looks at cohorts and not at jobs. Deep queues are mostly bursts of like jobs.
struct Cohort {
  const JobRequest* oldest = nullptr;
  Ticket first = 0;  ///< The oldest job's.
  Ticket last = 0;
  int size = 1;
  Estimate estimate;
  double weight = 0;   ///< QueuePriority::weigh().
  ClassSet homes = 0;  ///< Demand::homes(), which a priority may narrow.
  const Demand* demand = nullptr;

  Seconds survived = 0;     ///< The longest trial that its jobs have outlasted.
  Trial trial{};            ///< The one that they may get next.
  double trial_weight = 0;  ///< QueuePriority::weigh_trial().
  bool is_on_trial = false;
  bool has_started_any = false;  ///< One of its jobs has left it.
  const void* limits = nullptr;  ///< Dispatcher::limits_of().

  const Sizes* sizes = nullptr;       ///< If the policy chooses among them. `demand` is then that of the least.
  const JobRequest* sized = nullptr;  ///< Set, with `demand`, in a copy for one of them.
  double time_factor = 1;             ///< Of that size. Estimates and trials stay those of the logged one.

  /// Its oldest job, as it would run.
  const JobRequest& request() const { return sized != nullptr ? *sized : *oldest; }

  /// Its jobs as they would be on that trial, for a priority or a rule to judge like any others.
  Cohort on_trial() const {
    Cohort tried = *this;
    tried.estimate = trial.estimate;
    tried.weight = trial_weight;
    tried.is_on_trial = true;
    return tried;
  }
  /// The longest that a job may run once it starts.
  Seconds limit() const { return is_on_trial ? trial.length * time_factor : request().limit; }
  Seconds shortest_attempt() const {
    return trial.length > 0 ? std::min(trial.length, estimate.run_time) : estimate.run_time;
  }
};

/// The two orders of backfilling.
enum Order : std::uint8_t { kQueueOrder, kBackfillOrder };

/// A waiting job's place in an order. The greatest goes first: the highest score, then the oldest.
struct RankedJob {
  double score = -std::numeric_limits<double>::infinity();
  Ticket ticket = std::numeric_limits<Ticket>::max();
  Cohort* cohort = nullptr;

  bool operator<(const RankedJob& other) const {
    return score != other.score ? score < other.score : ticket > other.ticket;
  }
};

/// Cohorts by run time. It finds the first in either order among those below some time, in logarithmic time. It is a
/// treap in which each node knows the first of its subtree.
class CohortTree {
 public:
  struct Node : Cohort {
    Seconds time = 0;
    std::uint64_t born = 0;  ///< Orders equal times.
    std::array<double, 2> scores{};
    std::array<const Node*, 2> first_below{};
    std::array<Node*, 2> children{};
    std::uint32_t slot = 0;   ///< Its own among those of the queue.
    bool has_changed = true;  ///< Something in its subtree has, since a BestFirst last looked.
  };

  bool empty() const { return root_ == nullptr; }
  Node* root() const { return root_; }
  void insert(Node& node) { root_ = insert(root_, node); }
  void erase(const Node& node) { root_ = erase(root_, node); }
  /// The node's scores or its first ticket have changed.
  void update(const Node& node) { update(root_, node); }

  /// Among the cohorts whose time is below `ceiling`. With none, it has no cohort.
  RankedJob first(Order order, Seconds ceiling) const;

  /// Visits the nodes whose time lies in [least, most], ascending.
  template <class Visitor>
  void for_each(Seconds least, Seconds most, Visitor&& visit) const {
    for_each(root_, least, most, visit);
  }

 private:
  template <class Visitor>
  static void for_each(Node* node, Seconds least, Seconds most, Visitor& visit) {
    for (; node != nullptr; node = node->time <= most ? node->children[1] : nullptr) {
      if (node->time < least) continue;
      for_each(node->children[0], least, most, visit);
      if (node->time <= most) visit(*node);
    }
  }

  static Node* insert(Node* root, Node& node);
  static Node* erase(Node* root, const Node& node);
  static Node* join(Node* left, Node* right);
  static void update(Node* root, const Node& node);

  Node* root_ = nullptr;
};

/// The waiting jobs: in groups that need the same room, and within a group in cohorts by their run time.
class WaitingQueue {
 public:
  /// Jobs of one size, memory and shape.
  struct Group {
    Demand demand;
    ClassSet allowed_classes;
    CohortTree cohorts;  ///< By estimate. With `by_user`, whose estimates change, by limit.
  };

  /// With `by_user`, only jobs of one user, executable and queue share a cohort, so that its estimate can be revised.
  /// Without `merges`, each job is a cohort. `class_order` is as for a Demand.
  explicit WaitingQueue(bool by_user, bool merges = true, std::vector<ClassId> class_order = {})
      : by_user_(by_user), merges_(merges), class_order_(std::move(class_order)) {}

  bool empty() const { return all_.empty(); }
  /// A job whose `place` was held takes it again. One with `sizes` goes into the group of `least`.
  Cohort& push(const JobRequest& job, const Forecast& forecast, Seconds survived, std::optional<Ticket> place,
               const Cluster& cluster, const void* limits = nullptr, const Sizes* sizes = nullptr,
               const JobRequest* least = nullptr);
  /// Whether the place of a job that leaves is kept for its return.
  void hold(Ticket place, bool is_held) { entries_[place - first_ticket_].is_held = is_held; }
  /// Removes the cohort's oldest job. False if that was its last, and the cohort is gone.
  bool pop(Cohort& cohort);
  /// The scores of the cohort's oldest job in the two orders, for its group's tree. They are 0 until this is called.
  static void set_scores(Cohort& cohort, std::array<double, 2> scores);
  /// Its estimate, its weight or its size is not what it was.
  static void note_change(Cohort& cohort) {
    auto& member = static_cast<Member&>(cohort);
    if (!member.has_changed) member.group->cohorts.update(member);
  }

  // These need a queue that is not empty.
  Cohort& oldest() const { return *entries_[oldest_].cohort; }
  int narrowest() const { return index_.front().cores; }

  std::size_t cohort_count() const { return all_.size(); }
  /// From here on, a pass does not look at every cohort.
  bool is_deep() const { return all_.size() > kShallow; }
  /// The cohorts of the oldest `count` jobs whose cohorts pass the test, in their order.
  template <class Test>
  std::vector<Cohort*> oldest_where(std::size_t count, Test test) const {
    std::vector<Cohort*> found;
    for (std::size_t i = oldest_; i < entries_.size() && found.size() < count; ++i) {
      if (entries_[i].cohort != nullptr && test(*entries_[i].cohort)) found.push_back(entries_[i].cohort);
    }
    return found;
  }

  const JobRequest& job(Ticket ticket) const { return *entries_[ticket - first_ticket_].job; }
  /// The next job of the same cohort. There must be one.
  Ticket follower(Ticket ticket) const { return entries_[ticket - first_ticket_].follower; }
  /// It stays readable until the next push(), even if the cohort leaves.
  static const Group& group_of(const Cohort& cohort) { return *static_cast<const Member&>(cohort).group; }

  /// Narrowest first.
  template <class Visitor>
  void for_each(Visitor visit) const {
    for (const Key& key : index_) key.group->cohorts.for_each(0, kNever, visit);
  }

  /// Quicker.
  template <class Visitor>
  void for_each_unordered(Visitor visit) const {
    for (Cohort* cohort : all_) visit(*cohort);
  }

  /// Calls visit(cohort, how many it stands for) for all of them, or for a sample of a deep queue.
  template <class Visitor>
  void sample(Visitor visit) const {
    if (!is_deep()) return for_each([&](const Cohort& cohort) { visit(cohort, 1.0); });
    const double share = static_cast<double>(all_.size()) / kSample;
    for (std::size_t index = 0; index < kSample; ++index) visit(*all_[index * all_.size() / kSample], share);
  }

  /// In a deep queue, each call visits only the next few.
  template <class Visitor>
  void for_each_of(NameId user, Visitor visit) {
    if (user >= of_user_.size()) return;
    auto& [cohorts, next] = of_user_[user];
    if (is_deep() && cohorts.size() > kFewOfUser) {
      for (std::size_t count = 0; count < kFewOfUser; ++count) visit(*cohorts[next++ % cohorts.size()]);
      next %= cohorts.size();
    } else {
      for (Cohort* cohort : cohorts) visit(*cohort);
    }
  }

  /// Visits the groups of at most `cores` cores, narrowest first.
  template <class Visitor>
  void for_each_group(int cores, Visitor visit) const {
    for (auto key = index_.begin(); key != index_.end() && key->cores <= cores; ++key) visit(*key->group);
  }

 private:
  static constexpr std::size_t kShallow = 256;
  static constexpr std::size_t kSample = 128;
  static constexpr std::size_t kFewOfUser = 4;

  struct OfUser {
    std::vector<Cohort*> cohorts;
    std::size_t next = 0;
  };
  struct Member : CohortTree::Node {
    Group* group = nullptr;
    std::size_t position = 0;  ///< In all_.
  };
  struct Entry {
    const JobRequest* job;
    Cohort* cohort;  ///< Null once the job has left.
    Ticket follower;
    bool is_held = false;
  };
  struct Key {
    int cores;
    Bytes memory_per_core;
    ClassSet allowed_classes;
    const JobShape* shape;
    Group* group;
  };

  /// Where the job's group is, or belongs.
  template <class Job>
  std::vector<Key>::iterator place_of(const Job& job);
  Group& group_for(const JobRequest& job, const Cluster& cluster);
  bool belongs(const JobRequest& job, const Forecast& forecast, const Cohort& cohort) const;

  bool by_user_;
  bool merges_;
  std::vector<ClassId> class_order_;

  std::vector<Entry> entries_;  ///< By ticket, from first_ticket_ on.
  Ticket first_ticket_ = 0;
  std::size_t oldest_ = 0;  ///< The jobs of the entries before it have left.
  std::size_t done_ = 0;    ///< Those before it will not return either.
  std::uint64_t births_ = 0;
  std::vector<Key> index_;  ///< Narrowest first.
  std::vector<Member*> all_;
  std::vector<OfUser> of_user_;
  std::uint32_t slots_ = 0;
  SlotPool<Member> members_;
  SlotPool<Group> groups_;
  std::array<Key, 61> emptied_{};  ///< By cores, modulo a prime. The same few sizes come and go all the time.
};

}  // namespace egret
