#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "models/core/cluster.hpp"

namespace egret::slurm {

/// A bit for each node. Unlike Boost's bitset it shows its words, so that a pass can take 64 nodes at a step.
class NodeSet {
 public:
  using Word = std::uint64_t;
  static constexpr int kWordBits = 64;

  static std::size_t word_of(NodeId node) { return static_cast<std::size_t>(node) / kWordBits; }
  static Word bit_of(NodeId node) { return Word{1} << static_cast<unsigned>(node) % kWordBits; }

  /// Empty, on a machine of so many nodes. Sets that meet must be of one machine.
  explicit NodeSet(int nodes = 0) : words_(word_of(nodes) + 1) {}

  bool operator[](NodeId node) const { return (words_[word_of(node)] & bit_of(node)) != 0; }
  Word word(std::size_t index) const { return words_[index]; }
  Word& word(std::size_t index) { return words_[index]; }
  std::size_t word_count() const { return words_.size(); }

  void clear() { std::ranges::fill(words_, 0); }
  void add(NodeId node) { words_[word_of(node)] |= bit_of(node); }
  void add(NodeId first, NodeId end) {
    for_each_word(first, end, [&](std::size_t index, Word mask) { words_[index] |= mask; });
  }
  void remove(NodeId first, NodeId end) {
    for_each_word(first, end, [&](std::size_t index, Word mask) { words_[index] &= ~mask; });
  }
  /// Becomes the nodes that are in both.
  void intersect(const NodeSet& one, const NodeSet& other) {
    words_.resize(one.words_.size());
    std::ranges::transform(one.words_, other.words_, words_.begin(), std::bit_and());
  }
  void operator&=(const NodeSet& other) { intersect(*this, other); }
  void operator-=(const NodeSet& other) {
    std::ranges::transform(words_, other.words_, words_.begin(), [](Word own, Word lost) { return own & ~lost; });
  }

  bool is_subset_of(const NodeSet& other) const {
    return std::ranges::equal(words_, other.words_, [](Word own, Word all) { return (own & ~all) == 0; });
  }
  /// Of [first, end), those that are in `other` too.
  int count_with(const NodeSet& other, NodeId first, NodeId end) const {
    int count = 0;
    for_each_word(first, end, [&](std::size_t index, Word mask) {
      if (const Word both = words_[index] & other.words_[index] & mask) count += std::popcount(both);
    });
    return count;
  }
  /// Whether the test holds for a node that is in `other` too. It goes upwards.
  template <class Test>
  bool any_with(const NodeSet& other, Test test) const {
    for (std::size_t index = 0; index < words_.size(); ++index) {
      for (Word both = words_[index] & other.words_[index]; both != 0; both &= both - 1) {
        if (test(static_cast<NodeId>(index * kWordBits) + std::countr_zero(both))) return true;
      }
    }
    return false;
  }
  int count() const { return count_with(*this, 0, static_cast<NodeId>(words_.size()) * kWordBits); }

  /// The first node of [from, end) that is in the set, or that is not. `end` if there is none.
  NodeId find(NodeId from, NodeId end, bool is_in = true) const {
    for (; from < end; from = (from / kWordBits + 1) * kWordBits) {
      const Word word = is_in ? words_[word_of(from)] : ~words_[word_of(from)];
      if (const Word rest = word >> from % kWordBits) return std::min(end, from + std::countr_zero(rest));
    }
    return end;
  }

  bool operator==(const NodeSet&) const = default;

 private:
  template <class Visitor>
  static void for_each_word(NodeId first, NodeId end, Visitor visit) {
    if (first >= end) return;
    const std::size_t last = word_of(end - 1);
    Word mask = ~(bit_of(first) - 1);
    for (std::size_t index = word_of(first); index < last; ++index, mask = ~Word{0}) visit(index, mask);
    visit(last, mask & ((bit_of(end - 1) << 1) - 1));
  }

  std::vector<Word> words_;
};

}  // namespace egret::slurm
