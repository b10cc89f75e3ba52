#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <iterator>
#include <vector>

namespace egret {

/// What `function` gives for each item, called in their order.
template <class Items, class Function>
auto map_to_vector(Items&& items, Function function) {
  std::vector<std::remove_cvref_t<decltype(std::invoke(function, *items.begin()))>> results;
  results.reserve(items.size());
  for (auto&& item : items) results.push_back(std::invoke(function, item));
  return results;
}

/// Of a map, or of a list of pairs.
template <class Pairs>
auto keys_of(const Pairs& pairs) {
  return map_to_vector(pairs, [](const auto& pair) { return pair.first; });
}

/// As std::ranges::partition_point, with no branch on the data, and three tests at a time. Each job causes about eight
/// searches of short lists, and every other step of an ordinary one is mispredicted.
template <class Range, class Test>
auto first_not(Range& sorted, Test is_before) {
  const auto one_if = [&](const auto& item) { return static_cast<std::ptrdiff_t>(is_before(item)); };
  auto first = std::begin(sorted);
  auto count = std::ssize(sorted);
  for (std::ptrdiff_t step = 0; (step = count >> 2) > 0; count -= 3 * step) {
    first += step * (one_if(first[step - 1]) + one_if(first[2 * step - 1]) + one_if(first[3 * step - 1]));
  }
  if (count == 0) return first;
  return first + one_if(first[0]) + (count >> 1) * one_if(first[count >> 1]) +
         (count >> 1 & count) * one_if(first[count - 1]);
}

/// Objects at fixed addresses that are used again, so that taking one rarely allocates.
template <class T>
class SlotPool {
 public:
  /// A new object, or one as it was given back.
  T& take() {
    if (spare_.empty()) return all_.emplace_back();
    T& slot = *spare_.back();
    spare_.pop_back();
    return slot;
  }
  void give_back(T& slot) { spare_.push_back(&slot); }

 private:
  std::deque<T> all_;
  std::vector<T*> spare_;
};

/// Brings the objects into the cache, for a use soon after. GCC drops a call that only prefetches, unless it is
/// inlined.
template <class... Objects>
[[gnu::always_inline]] inline void prefetch(const Objects&... objects) {
  constexpr std::size_t kCacheLine = 64;
  const auto fetch = [](const void* object, std::size_t size) __attribute__((always_inline)) {
    for (std::size_t at = 0; at < size; at += kCacheLine) __builtin_prefetch(static_cast<const char*>(object) + at);
    __builtin_prefetch(static_cast<const char*>(object) + size - 1);
  };
  (fetch(&objects, sizeof(Objects)), ...);
}

/// Has Linux map the reserved room for the next `count` items in one call, which is cheaper than a fault for each page.
/// It is only a hint: a kernel that refuses changes nothing.
template <class Item>
void prefault(std::vector<Item>& items, std::size_t count) {
  constexpr std::size_t kPage = 4096;
  char* const end = reinterpret_cast<char*>(items.data() + items.size());
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(end) % kPage;
  madvise(end - into_page, into_page + std::min(count, items.capacity() - items.size()) * sizeof(Item),
          MADV_POPULATE_WRITE);
}

}  // namespace egret
