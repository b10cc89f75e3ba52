#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "models/core/error.hpp"

namespace egret {

inline constexpr std::string_view kNotRefused = "accepted";

/// The message with which `attempt` is refused.
template <class Attempt>
std::string refusal_of(Attempt attempt) {
  try {
    attempt();
  } catch (const InputError& error) {
    return error.what();
  }
  return std::string(kNotRefused);
}

/// Whether `attempt` is refused in one line that holds `words`.
template <class Attempt>
::testing::AssertionResult is_refused(Attempt attempt, std::string_view words) {
  const std::string message = refusal_of(attempt);
  const bool fits = message.find(words) != std::string::npos && message.find('\n') == std::string::npos;
  return ::testing::AssertionResult(message != kNotRefused && fits) << message << "; expected: " << words;
}

}  // namespace egret
