#pragma once

#include <fmt/core.h>

#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace egret {

/// `text` with its control characters replaced, so that it stays on one line.
std::string printable(std::string_view text);

/// Bad usage or input (exit status 2). The message is one line: where, what is wrong, and the cure.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> message, Args&&... args)
      : std::runtime_error(printable(fmt::format(message, std::forward<Args>(args)...))) {}
};

/// A simulation that could not finish, or whose results could not be written (exit status 3).
class SimulationError : public std::runtime_error {
 public:
  template <class... Args>
  explicit SimulationError(fmt::format_string<Args...> message, Args&&... args)
      : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

/// `text` in single quotes for a message: shortened, and without control characters.
std::string quote(std::string_view text);

/// "unknown policy 'esy'; did you mean 'easy'?", naming the nearest of `known`.
std::string unknown_name(std::string_view kind, std::string_view name, const std::vector<std::string>& known);

/// The place of `name` in `known`. Any other is an InputError with that message.
std::size_t index_of_name(std::string_view kind, std::string_view name, const std::vector<std::string>& known);

/// Puts a place, such as a flag, a parameter or a field of a file, before any complaint of `check`.
template <class Place, class Check>
auto blaming(const Place& place, Check check) {
  try {
    return check();
  } catch (const InputError& error) {
    if constexpr (requires { place.fail(""); }) {
      place.fail(error.what());
    } else {
      throw InputError("{}: {}", place, error.what());
    }
  }
}

}  // namespace egret
