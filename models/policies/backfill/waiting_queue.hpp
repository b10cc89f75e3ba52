#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "models/core/slot_pool.hpp"
#include "models/policies/backfill/cohort_tree.hpp"

namespace egret {

/// The waiting jobs: in groups that need the same room, and within a group in cohorts by their run time.
class WaitingQueue {
 public:
  /// Jobs of one size, memory and shape.
  struct Group {
    Demand demand;
    CohortTree cohorts;  ///< By estimate. With `by_user`, whose estimates change, by limit.
  };

  /// With `by_user`, only jobs of one user, executable and queue share a cohort, so that its estimate can be revised.
  /// Without `merges`, each job is a cohort. `class_order` is as for a Demand.
  explicit WaitingQueue(bool by_user, bool merges = true, std::vector<ClassId> class_order = {})
      : by_user_(by_user), merges_(merges), class_order_(std::move(class_order)) {}

  bool empty() const { return all_.empty(); }
  /// A job whose `place` was held takes it again.
  Cohort& push(const JobRequest& job, const Forecast& forecast, Seconds survived, std::optional<Ticket> place,
               const Cluster& cluster);
  /// Whether the place of a job that leaves is kept for its return.
  void hold(Ticket place, bool is_held) { entries_[place - first_ticket_].is_held = is_held; }
  /// Removes the cohort's oldest job. False if that was its last, and the cohort is gone.
  bool pop(Cohort& cohort);
  /// The scores of the cohort's oldest job in the two orders, for its group's tree. They are 0 until this is called.
  static void set_scores(Cohort& cohort, std::array<double, 2> scores);

  // These need a queue that is not empty.
  Cohort& oldest() const { return *entries_[oldest_].cohort; }
  int narrowest() const { return index_.front().cores; }

  std::size_t cohort_count() const { return all_.size(); }
  /// Visits the cohorts of the oldest `count` jobs, in their order.
  template <class Visitor>
  void for_oldest(std::size_t count, Visitor visit) const {
    for (std::size_t i = oldest_; i < entries_.size() && count > 0; ++i) {
      if (entries_[i].cohort == nullptr) continue;
      visit(*entries_[i].cohort);
      --count;
    }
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

  template <class Visitor>
  void for_each_of(NameId user, Visitor visit) const {
    if (user >= of_user_.size()) return;
    for (Cohort* cohort : of_user_[user]) visit(*cohort);
  }

  /// Visits the groups of at most `cores` cores, narrowest first.
  template <class Visitor>
  void for_each_group(int cores, Visitor visit) const {
    for (auto key = index_.begin(); key != index_.end() && key->cores <= cores; ++key) visit(*key->group);
  }

 private:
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
  std::vector<Key>::iterator place_of(const JobRequest& job);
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
  std::vector<std::vector<Cohort*>> of_user_;
  SlotPool<Member> members_;
  SlotPool<Group> groups_;
  std::array<Key, 61> emptied_{};  ///< By cores, modulo a prime. The same few sizes come and go all the time.
};

}  // namespace egret
