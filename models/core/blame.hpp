#pragma once

#include <concepts>

#include "models/core/error.hpp"
#include "models/core/json.hpp"

namespace egret {

/// Puts a place, such as a flag, a parameter or a field of a file, before any complaint of `check`.
template <class Place, class Check>
auto blaming(const Place& place, Check check) {
  try {
    return check();
  } catch (const InputError& error) {
    if constexpr (std::same_as<Place, JsonField>) {
      place.fail(error.what());
    } else {
      throw InputError("{}: {}", place, error.what());
    }
  }
}

}  // namespace egret
