#include "models/fuzzy/json_text.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

namespace egret::fuzzy::json_text {
namespace {

std::string enclose(char open, const std::vector<std::string>& items, char close) {
  constexpr std::size_t kWidestLine = 200;
  std::string line = fmt::format("{}{}{}", open, fmt::join(items, ", "), close);
  if (line.size() <= kWidestLine && line.find('\n') == std::string::npos) return line;
  const std::string body = fmt::format("\n{}", fmt::join(items, ",\n"));
  return fmt::format("{}{}\n{}", open, boost::replace_all_copy(body, "\n", "\n  "), close);
}

}  // namespace

std::string text(std::string_view value) {
  return nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string number(double value) { return fmt::format("{}", value); }

std::string list(const std::vector<std::string>& items) { return enclose('[', items, ']'); }

std::string object(const Members& members) {
  std::vector<std::string> items;
  items.reserve(members.size());
  for (const auto& [key, value] : members) items.push_back(text(key) + ": " + value);
  return enclose('{', items, '}');
}

}  // namespace egret::fuzzy::json_text
