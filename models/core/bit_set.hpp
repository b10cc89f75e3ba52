#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <vector>

namespace egret {

/// A bit for each node or core. Unlike Boost's bitset it shows its words, so that a search can take 64 at a step.
class BitSet {
 public:
  using Word = std::uint64_t;
  static constexpr int kWordBits = 64;

  static std::size_t word_of(int item) { return static_cast<unsigned>(item) / kWordBits; }
  static Word bit_of(int item) { return Word{1} << static_cast<unsigned>(item) % kWordBits; }

  /// Empty, with room for so many items. Sets that meet must have the same.
  explicit BitSet(int items = 0) : words_(word_of(items) + 1) {}

  bool operator[](int item) const { return (words_[word_of(item)] & bit_of(item)) != 0; }
  Word word(std::size_t index) const { return words_[index]; }
  Word& word(std::size_t index) { return words_[index]; }
  std::size_t word_count() const { return words_.size(); }

  void clear() { std::ranges::fill(words_, 0); }
  void add(int item) { words_[word_of(item)] |= bit_of(item); }
  void add(int first, int end) {
    for_each_word(first, end, [&](std::size_t index, Word mask) { words_[index] |= mask; });
  }
  void remove(int item) { words_[word_of(item)] &= ~bit_of(item); }
  void remove(int first, int end) {
    for_each_word(first, end, [&](std::size_t index, Word mask) { words_[index] &= ~mask; });
  }
  /// Becomes the items that are in both.
  void intersect(const BitSet& one, const BitSet& other) {
    words_.resize(one.words_.size());
    std::ranges::transform(one.words_, other.words_, words_.begin(), std::bit_and());
  }
  void operator&=(const BitSet& other) { intersect(*this, other); }
  void operator|=(const BitSet& other) { std::ranges::transform(words_, other.words_, words_.begin(), std::bit_or()); }
  void operator-=(const BitSet& other) {
    std::ranges::transform(words_, other.words_, words_.begin(), [](Word own, Word lost) { return own & ~lost; });
  }

  bool is_subset_of(const BitSet& other) const {
    return std::ranges::equal(words_, other.words_, [](Word own, Word all) { return (own & ~all) == 0; });
  }
  /// Of [first, end), those that are in `other` too.
  int count_with(const BitSet& other, int first, int end) const {
    int count = 0;
    for_each_word(first, end, [&](std::size_t index, Word mask) {
      count += std::popcount(words_[index] & other.words_[index] & mask);
    });
    return count;
  }
  /// Whether the test holds for an item that is in `other` too. It goes upwards.
  template <class Test>
  bool any_with(const BitSet& other, Test test) const {
    for (std::size_t index = 0; index < words_.size(); ++index) {
      for (Word both = words_[index] & other.words_[index]; both != 0; both &= both - 1) {
        if (test(static_cast<int>(index * kWordBits) + std::countr_zero(both))) return true;
      }
    }
    return false;
  }
  int count(int first, int end) const { return count_with(*this, first, end); }
  int count() const { return count(0, static_cast<int>(words_.size()) * kWordBits); }

  /// The first item of [from, end) that is in the set, or that is not. `end` if there is none.
  int find(int from, int end, bool is_in = true) const {
    for (; from < end; from = (from | (kWordBits - 1)) + 1) {
      const Word word = is_in ? words_[word_of(from)] : ~words_[word_of(from)];
      if (const Word rest = word >> (from & (kWordBits - 1))) return std::min(end, from + std::countr_zero(rest));
    }
    return end;
  }

  bool operator==(const BitSet&) const = default;

 private:
  template <class Visitor>
  static void for_each_word(int first, int end, Visitor visit) {
    if (first >= end) return;
    const std::size_t last = word_of(end - 1);
    Word mask = ~(bit_of(first) - 1);
    for (std::size_t index = word_of(first); index < last; ++index, mask = ~Word{0}) visit(index, mask);
    visit(last, mask & ((bit_of(end - 1) << 1) - 1));
  }

  std::vector<Word> words_;
};

}  // namespace egret
