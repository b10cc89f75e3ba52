#pragma once

#include <cstddef>
#include <iterator>

namespace egret {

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

}  // namespace egret
