#pragma once

#include <array>
#include <cstdint>
#include <limits>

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

  /// Its jobs as they would be on that trial, for a priority or a rule to judge like any others.
  Cohort on_trial() const {
    Cohort tried = *this;
    tried.estimate = trial.estimate;
    tried.weight = trial_weight;
    tried.is_on_trial = true;
    return tried;
  }
  /// The longest that a job may run once it starts.
  Seconds limit() const { return is_on_trial ? trial.length : oldest->limit; }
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
  };

  bool empty() const { return root_ == nullptr; }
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

}  // namespace egret
