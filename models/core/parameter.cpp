#include "models/core/parameter.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cmath>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"

namespace egret {
namespace {

std::map<std::string, ParameterInfo, std::less<>>& declared_parameters() {
  static std::map<std::string, ParameterInfo, std::less<>> parameters;
  return parameters;
}

}  // namespace

const std::map<std::string, ParameterInfo, std::less<>>& all_parameters() { return declared_parameters(); }

const ParameterInfo& declare_parameter(ParameterInfo info) {
  const std::string name = info.name;
  const auto [entry, is_new] = declared_parameters().emplace(name, std::move(info));
  if (!is_new) throw std::logic_error("the parameter " + name + " is declared twice");
  return entry->second;
}

const ParameterInfo& find_parameter(std::string_view name) {
  if (const auto found = all_parameters().find(name); found != all_parameters().end()) return found->second;
  throw InputError("{} ('egret list parameters' shows all)",
                   unknown_name("parameter", name, keys_of(all_parameters())));
}

std::string to_text(const ParameterValue& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string ParameterInfo::range() const {
  if (std::holds_alternative<bool>(type)) return "true or false";
  if (std::holds_alternative<std::int64_t>(type))
    return fmt::format("a whole number from {:.10g} to {:.10g}", min, max);
  if (std::holds_alternative<double>(type))
    return fmt::format("{}a number from {:.10g} to {:.10g}", takes_date ? "a date, or " : "", min, max);
  if (!choices.empty()) return fmt::format("{}{}", fmt::join(choices, ", "), is_file ? ", or a FILE.py" : "");
  return is_file ? "a file" : "text";
}

ParameterValue ParameterInfo::parse(std::string_view text) const {
  if (std::holds_alternative<std::string>(type)) {
    if (choices.empty() || std::ranges::find(choices, text) != choices.end() || (is_file && text.ends_with(".py")))
      return std::string(text);
    throw InputError("{}: {}{}", name, unknown_name("value", text, choices), is_file ? " (or name a FILE.py)" : "");
  }
  if (takes_date && fnmatch("[0-9][0-9][0-9][0-9]-*", std::string(text).c_str(), 0) == 0) return std::string(text);
  if (std::holds_alternative<bool>(type)) {
    if (boost::iequals(text, "true") || text == "1") return true;
    if (boost::iequals(text, "false") || text == "0") return false;
  } else {
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc() && end == text.data() + text.size() && number >= min && number <= max) {
      if (std::holds_alternative<double>(type)) return number;
      if (number == std::floor(number)) return static_cast<std::int64_t>(number);
    }
  }
  throw InputError("{}: expected {}{}, found {}", name, range(), unit.empty() ? "" : " (" + unit + ")", quote(text));
}

std::string unread_notice(std::string_view name) {
  const std::string& used_by = find_parameter(name).used_by;
  return fmt::format("{} had no effect: it is used only {}", name, used_by.empty() ? "by a simulation" : used_by);
}

void Settings::set(std::string_view name, std::string_view text) {
  given_.insert_or_assign(std::string(name), find_parameter(name).parse(text));
}

void Settings::assign(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) throw InputError("--set {}: write it as KEY=VALUE", quote(assignment));
  set(boost::trim_copy(std::string(assignment.substr(0, equals))),
      boost::trim_copy(std::string(assignment.substr(equals + 1))));
}

std::optional<ParameterValue> Settings::value(std::string_view name) const {
  if (given_.contains(name)) read_.emplace(name);
  return peek(name);
}

std::vector<std::string> Settings::unread() const {
  std::vector<std::string> names;
  for (const auto& [name, value] : given_) {
    if (!read_.contains(name)) names.push_back(name);
  }
  return names;
}

std::optional<ParameterValue> Settings::peek(std::string_view name) const {
  const auto found = given_.find(name);
  return found != given_.end() ? found->second : find_parameter(name).fallback;
}

}  // namespace egret
