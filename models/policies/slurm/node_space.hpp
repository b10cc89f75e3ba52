#pragma once

#include <algorithm>

#include "models/core/containers.hpp"
#include "models/policies/site/candidate.hpp"

namespace egret::slurm {

/// The plan of one backfill pass: which whole nodes are not reserved for a waiting job, span by span.
class NodeSpace {
 public:
  /// One span, in which all of these nodes are free.
  NodeSpace(Seconds begin, Seconds end, const NodeSet& nodes) : width_(nodes.word_count()), begins_{begin}, end_(end) {
    for (std::size_t word = 0; word < width_; ++word) free_.push_back(nodes.word(word));
  }

  Seconds end() const { return end_; }
  /// How many records Slurm's table would have used.
  int records() const { return static_cast<int>(begins_.size()); }

  /// Takes out the nodes that are reserved at any time in [begin, end]. Returns the end of the first of those spans
  /// after which a node that it took out is free, or kNever.
  Seconds narrow(Seconds begin, Seconds end, NodeSet& nodes) const {
    const std::size_t first = span_at(begin);
    const std::size_t last = begins_[first] <= end ? span_at(end) + 1 : first;
    std::size_t release = begins_.size();
    for (std::size_t word = 0; word < width_; ++word) {
      const NodeSet::Word offered = nodes.word(word);
      if (offered == 0) continue;
      NodeSet::Word left = offered;
      std::size_t span = first;
      for (; span < last && span + 1 < release; ++span) {
        left &= free_in(span, word);
        if ((offered & ~left & free_in(span + 1, word)) != 0) release = span + 1;
      }
      for (; span < last; ++span) left &= free_in(span, word);
      nodes.word(word) = left;
    }
    return release < begins_.size() ? begins_[release] : kNever;
  }

  /// For a narrow() up to `end` that left these of the nodes `offered`: the least later end, up to `at_most`, with
  /// which it could leave others or, unless it has found one, return a time.
  Seconds same_until(Seconds end, Seconds at_most, const NodeSet& offered, const NodeSet& left, bool has_found) const {
    for (std::size_t span = span_at(end) + 1; span < begins_.size() && begins_[span] < at_most; ++span) {
      const bool may_find = !has_found && span + 1 < begins_.size();
      const auto differs = [&](std::size_t word) {
        return (left.word(word) & ~free_in(span, word)) != 0 ||
               (may_find && (offered.word(word) & ~left.word(word) & free_in(span + 1, word)) != 0);
      };
      if (any_word_of(offered, differs)) return begins_[span];
    }
    return at_most;
  }

  /// The beginning of the span after the one that holds this time.
  Seconds next_span(Seconds time) const {
    return span_at(time) + 1 < begins_.size() ? begins_[span_at(time) + 1] : kNever;
  }

  /// Whether none of the nodes is reserved in [begin, end).
  bool is_free(Seconds begin, Seconds end, const NodeSet& nodes) const {
    return !any_word_of(nodes, [&](std::size_t word) {
      for (std::size_t span = span_at(begin); span < begins_.size() && begins_[span] < end; ++span) {
        if ((nodes.word(word) & ~free_in(span, word)) != 0) return true;
      }
      return false;
    });
  }

  void reserve(Seconds begin, Seconds end, const NodeSet& nodes) {
    const std::size_t first = cut_at(begin);
    const std::size_t last = cut_at(end);
    any_word_of(nodes, [&](std::size_t word) {
      for (std::size_t span = first; span < last; ++span) free_[span * width_ + word] &= ~nodes.word(word);
      return false;
    });
  }

 private:
  NodeSet::Word free_in(std::size_t span, std::size_t word) const { return free_[span * width_ + word]; }

  /// Of those that have a node.
  template <class Test>
  bool any_word_of(const NodeSet& nodes, Test test) const {
    for (std::size_t word = 0; word < width_; ++word) {
      if (nodes.word(word) != 0 && test(word)) return true;
    }
    return false;
  }

  /// The span that holds this time, or the first.
  std::size_t span_at(Seconds time) const {
    const std::span later = std::span(begins_).subspan(1);
    return first_not(later, [&](Seconds begin) { return begin <= time; }) - later.begin();
  }

  /// Makes a span begin at this time, and returns it.
  std::size_t cut_at(Seconds time) {
    if (time >= end_) return begins_.size();
    const std::size_t span = span_at(time);
    if (time <= begins_[span]) return span;
    begins_.insert(begins_.begin() + static_cast<std::ptrdiff_t>(span) + 1, time);
    const auto width = static_cast<std::ptrdiff_t>(width_);
    free_.resize(free_.size() + width_);
    std::copy_backward(free_.begin() + static_cast<std::ptrdiff_t>(span) * width, free_.end() - width, free_.end());
    return span + 1;
  }

  std::size_t width_;  ///< Words in a span.
  std::vector<Seconds> begins_;
  std::vector<NodeSet::Word> free_;  ///< Span after span.
  Seconds end_;
};

}  // namespace egret::slurm
