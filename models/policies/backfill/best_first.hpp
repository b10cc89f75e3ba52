#pragma once

#include <algorithm>
#include <array>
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
  void add(const WaitingQueue::Group& group, Seconds ceiling) {
    Node* const root = group.cohorts.root();
    if (root == nullptr) return;
    bring_up_to_date(root);
    if (const Entry all = entry_of(root, ranges_[root->slot].whole, ceiling); all.subtree != nullptr) push(all);
  }

  /// After the last, it has no cohort.
  RankedJob pop() {
    RankedJob best_known;
    while (!heap_.empty()) {
      std::pop_heap(heap_.begin(), heap_.end());
      const Entry top = heap_.back();
      heap_.pop_back();
      if (top.subtree == nullptr) return top;
      open(*top.subtree, top.ceiling, best_known);
    }
    return {};
  }

 private:
  using Node = CohortTree::Node;

  /// A cohort with its rank, or a subtree with its bound.
  struct Entry : RankedJob {
    Node* subtree = nullptr;
    Seconds ceiling = 0;
  };

  /// A search waits mostly on memory. With these, it reads nothing of a child that it does not open.
  struct Ranges {
    CohortRange whole;
    std::array<CohortRange, 2> of_children;  ///< Their `any` is the parent's job.
  };

  void push(const Entry& entry) {
    heap_.push_back(entry);
    std::push_heap(heap_.begin(), heap_.end());
  }

  /// It has no subtree if no cohort there is short enough.
  Entry entry_of(Node* root, const CohortRange& range, Seconds ceiling) const {
    if (root == nullptr || range.shortest > ceiling) return {};
    return {{ranking_.bound(order_, range), range.first}, root, ceiling};
  }

  /// Depth first, the better side first, which spares most steps the way through the heap.
  void open(Node& root, Seconds ceiling, RankedJob& best_known) {
    const auto& [left, right] = ranges_[root.slot].of_children;
    std::array sides{entry_of(root.children[0], left, ceiling), entry_of(root.children[1], right, ceiling)};
    if (sides[0] < sides[1]) std::swap(sides[0], sides[1]);
    if (root.shortest_attempt() <= ceiling) {
      const RankedJob own = ranking_.rank(order_, root);
      best_known = std::max(best_known, own);
      push({own});
    }
    for (const Entry& side : sides) {
      if (side.subtree != nullptr) best_known < side ? open(*side.subtree, ceiling, best_known) : push(side);
    }
  }

  void bring_up_to_date(Node* root) {
    if (root == nullptr || !root->has_changed) return;
    for (Node* child : root->children) bring_up_to_date(child);
    if (root->slot >= ranges_.size()) ranges_.resize(root->slot + 1);
    auto& [whole, of_children] = ranges_[root->slot];
    whole = ranking_.range_of(*root);
    for (const int side : {0, 1}) {
      if (root->children[side] == nullptr) continue;
      const CohortRange& below = ranges_[root->children[side]->slot].whole;
      whole.include(below);
      of_children[side] = below;
      of_children[side].any = root->oldest;
    }
    root->has_changed = false;
  }

  const Ranking& ranking_;
  Order order_ = kQueueOrder;
  std::vector<Entry> heap_;
  std::vector<Ranges> ranges_;  ///< Of each subtree, by the slot of its root.
};

}  // namespace egret
