#pragma once

#include <algorithm>

#include "models/policies/site/candidate.hpp"

namespace egret::slurm {

/// The plan of one backfill pass: which whole nodes are not reserved for a waiting job, span by span.
class NodeSpace {
 public:
  /// One span, in which all of these nodes are free.
  NodeSpace(Seconds begin, Seconds end, const NodeSet& nodes) : spans_(1, {begin, nodes}), end_(end) {}

  /// How many records Slurm's table would have used.
  int records() const { return records_; }

  /// Takes out the nodes that are reserved at any time in [begin, end]. Returns the end of the first of those spans
  /// after which a node that it took out is free, or kNever.
  Seconds narrow(Seconds begin, Seconds end, NodeSet& nodes) {
    Seconds release = kNever;
    offered_ = nodes;
    for (std::size_t span = span_at(begin); span < spans_.size() && spans_[span].begin <= end; ++span) {
      nodes &= spans_[span].free;
      if (release < kNever || span + 1 == spans_.size()) continue;
      NodeSet::Word released = 0;
      for (std::size_t word = 0; word < nodes.word_count(); ++word)
        released |= offered_.word(word) & spans_[span + 1].free.word(word) & ~nodes.word(word);
      if (released != 0) release = spans_[span + 1].begin;
    }
    return release;
  }

  /// Whether none of the nodes is reserved in [begin, end).
  bool is_free(Seconds begin, Seconds end, const NodeSet& nodes) const {
    for (std::size_t span = span_at(begin); span < spans_.size() && spans_[span].begin < end; ++span) {
      if (!nodes.is_subset_of(spans_[span].free)) return false;
    }
    return true;
  }

  void reserve(Seconds begin, Seconds end, const NodeSet& nodes) {
    const std::size_t first = cut_at(begin);
    const std::size_t last = cut_at(end);
    for (std::size_t span = first; span < last; ++span) spans_[span].free -= nodes;
  }

 private:
  struct Span {
    Seconds begin;
    NodeSet free;
  };

  /// The span that holds this time, or the first.
  std::size_t span_at(Seconds time) const {
    return std::ranges::upper_bound(spans_.begin() + 1, spans_.end(), time, {}, &Span::begin) - spans_.begin() - 1;
  }

  /// Makes a span begin at this time, and returns it.
  std::size_t cut_at(Seconds time) {
    if (time >= end_) return spans_.size();
    const std::size_t span = span_at(time);
    if (time <= spans_[span].begin) return span;
    spans_.insert(spans_.begin() + static_cast<std::ptrdiff_t>(span) + 1, {time, spans_[span].free});
    ++records_;
    return span + 1;
  }

  std::vector<Span> spans_;
  Seconds end_;
  int records_ = 1;
  NodeSet offered_;  ///< It only spares narrow() an allocation.
};

}  // namespace egret::slurm
