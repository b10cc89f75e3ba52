#pragma once

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "models/core/containers.hpp"

/// Writes JSON for people to edit: keys stay in the given order, and what is short stands on one line.
namespace egret::fuzzy::json_text {

/// Keys, each with the JSON text of its value.
using Members = std::vector<std::pair<std::string, std::string>>;

inline std::string enclose(char open, const std::vector<std::string>& items, char close) {
  constexpr std::size_t kWidestLine = 200;
  std::string line = fmt::format("{}{}{}", open, fmt::join(items, ", "), close);
  if (line.size() <= kWidestLine && line.find('\n') == std::string::npos) return line;
  const std::string body = fmt::format("\n{}", fmt::join(items, ",\n"));
  return fmt::format("{}{}\n{}", open, boost::replace_all_copy(body, "\n", "\n  "), close);
}

inline std::string text(std::string_view value) {
  return nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// The shortest form that reads back bit for bit.
inline std::string number(double value) { return fmt::format("{}", value); }

inline std::string list(const std::vector<std::string>& items) { return enclose('[', items, ']'); }

inline std::string object(const Members& members) {
  return enclose('{', map_to_vector(members, [](const auto& one) { return text(one.first) + ": " + one.second; }), '}');
}

}  // namespace egret::fuzzy::json_text
