#pragma once

#include <algorithm>
#include <vector>

#include "models/policies/backfill/ranking.hpp"

namespace egret {

/// Takes the cohorts of a deep queue in an order that changes with time, without ranking them all. It opens a subtree
/// of a group only when the bound on its scores beats every cohort that is known. The queue must not change meanwhile.
class BestFirst {
 public:
  explicit BestFirst(const Ranking& ranking) : ranking_(ranking) {}

  void begin(Order order) {
    order_ = order;
    heap_.clear();
  }
  /// Those that have an attempt no longer than `ceiling`.
  void add(const WaitingQueue::Group& group, Seconds ceiling) { add_subtree(group.cohorts.root(), ceiling); }

  /// After the last, it has no cohort.
  RankedJob pop() {
    while (!heap_.empty()) {
      std::pop_heap(heap_.begin(), heap_.end());
      const Entry top = heap_.back();
      heap_.pop_back();
      if (top.subtree == nullptr) return top;
      if (top.subtree->shortest_attempt() <= top.ceiling) push({ranking_.rank(order_, *top.subtree), nullptr, 0});
      for (Node* child : top.subtree->children) add_subtree(child, top.ceiling);
    }
    return {};
  }

 private:
  using Node = CohortTree::Node;

  /// A cohort with its rank, or a subtree with its bound.
  struct Entry : RankedJob {
    Node* subtree;
    Seconds ceiling;
  };

  void push(const Entry& entry) {
    heap_.push_back(entry);
    std::push_heap(heap_.begin(), heap_.end());
  }

  void add_subtree(Node* root, Seconds ceiling) {
    if (root == nullptr) return;
    const CohortRange& range = range_of(*root);
    if (range.shortest <= ceiling) push({{ranking_.bound(order_, range), range.first}, root, ceiling});
  }

  /// Valid until the next call.
  const CohortRange& range_of(Node& root) {
    if (!root.has_changed) return ranges_[root.slot];
    CohortRange range = ranking_.range_of(root);
    for (Node* child : root.children) {
      if (child != nullptr) range.include(range_of(*child));
    }
    root.has_changed = false;
    if (root.slot >= ranges_.size()) ranges_.resize(root.slot + 1);
    return ranges_[root.slot] = range;
  }

  const Ranking& ranking_;
  Order order_ = kQueueOrder;
  std::vector<Entry> heap_;
  std::vector<CohortRange> ranges_;  ///< Of each subtree, by the slot of its root.
};

}  // namespace egret
