#pragma once

#include <functional>
#include <type_traits>
#include <vector>

namespace egret {

/// What `function` gives for each item, called in their order.
template <class Items, class Function>
auto map_to_vector(const Items& items, Function function) {
  std::vector<std::remove_cvref_t<decltype(std::invoke(function, *items.begin()))>> results;
  results.reserve(items.size());
  for (const auto& item : items) results.push_back(std::invoke(function, item));
  return results;
}

}  // namespace egret
