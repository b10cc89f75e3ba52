#pragma once

#include "sim/workload/builder.hpp"
#include "sim/workload/cells.hpp"
#include "sim/workload/sacct_values.hpp"

namespace egret {

/// parse(text), or nothing for a field that is unset. Text that it cannot read is a BadLine that shows the `spelling`.
template <class Parser>
auto field_value(std::string_view field, std::string_view text, Parser parse, std::string_view spelling) {
  if (sacct::is_unset(text)) return decltype(parse(text))();
  if (const auto parsed = parse(text)) return parsed;
  throw BadLine("{}: cannot read {}; write it as {}", field, quote(text), spelling);
}

/// Of cores, nodes or GPUs. Nothing for 0.
inline std::optional<int> field_count(std::string_view field, std::string_view text) {
  const auto parse = [](std::string_view digits) {
    const auto number = sacct::parse_count(digits);
    return number && *number <= kMaxJobCores ? std::optional(static_cast<int>(*number)) : std::nullopt;
  };
  const auto count = field_value(field, text, parse, "a whole number up to 1e8");
  return count > 0 ? count : std::nullopt;
}

/// "1.400", where a spreadsheet of some regions means 1400.
inline bool may_be_thousands(std::string_view text) {
  return text.size() > 4 && text.size() < 8 && text[text.size() - 4] == '.' && text.front() != '0';
}

}  // namespace egret
