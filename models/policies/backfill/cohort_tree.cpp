#include "models/policies/backfill/cohort_tree.hpp"

#include <algorithm>

namespace egret {
namespace {

using TreeNode = CohortTree::Node;

RankedJob rank_of(const TreeNode* node, Order order) {
  return {node->scores[order], node->first, const_cast<TreeNode*>(node)};
}

/// As good as random, and the same in every run.
std::uint64_t height_of(const TreeNode& node) {
  const std::uint64_t spread = (node.born + 1) * 0x9e37'79b9'7f4a'7c15;
  return (spread ^ spread >> 32) * 0xbf58'476d'1ce4'e5b9;
}

std::size_t side_of(const TreeNode& node, const TreeNode& root) {
  return std::pair(node.time, node.born) < std::pair(root.time, root.born) ? 0 : 1;
}

TreeNode* summarized(TreeNode* node) {
  for (const Order order : {kQueueOrder, kBackfillOrder}) {
    const TreeNode* first = node;
    for (const TreeNode* child : node->children) {
      if (child != nullptr && rank_of(first, order) < rank_of(child->first_below[order], order))
        first = child->first_below[order];
    }
    node->first_below[order] = first;
  }
  return node;
}

}  // namespace

CohortTree::Node* CohortTree::insert(Node* root, Node& node) {
  if (root == nullptr) return summarized(&node);
  const std::size_t side = side_of(node, *root);
  Node* const child = root->children[side] = insert(root->children[side], node);
  if (height_of(*child) <= height_of(*root)) return summarized(root);
  root->children[side] = child->children[1 - side];
  child->children[1 - side] = summarized(root);
  return summarized(child);
}

CohortTree::Node* CohortTree::join(Node* left, Node* right) {
  if (left == nullptr || right == nullptr) return left == nullptr ? right : left;
  if (height_of(*left) > height_of(*right)) {
    left->children[1] = join(left->children[1], right);
    return summarized(left);
  }
  right->children[0] = join(left, right->children[0]);
  return summarized(right);
}

CohortTree::Node* CohortTree::erase(Node* root, const Node& node) {
  if (root == &node) return join(root->children[0], root->children[1]);
  Node*& child = root->children[side_of(node, *root)];
  child = erase(child, node);
  return summarized(root);
}

void CohortTree::update(Node* root, const Node& node) {
  if (root != &node) update(root->children[side_of(node, *root)], node);
  summarized(root);
}

RankedJob CohortTree::first(Order order, Seconds ceiling) const {
  if (root_ != nullptr && root_->first_below[order]->time < ceiling) return rank_of(root_->first_below[order], order);
  const Node* best = nullptr;
  const auto consider = [&](const Node* node) {
    if (best == nullptr || rank_of(best, order) < rank_of(node, order)) best = node;
  };
  for (const Node* node = root_; node != nullptr; node = node->children[node->time < ceiling ? 1 : 0]) {
    if (node->time >= ceiling) continue;
    consider(node);
    if (const Node* left = node->children[0]) consider(left->first_below[order]);
  }
  return best != nullptr ? rank_of(best, order) : RankedJob();
}

}  // namespace egret
