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

/// Of cores, nodes or GPUs. 0 for a field that is unset. A plain int, since copying an optional one stalls the
/// processor.
inline int count_or_zero(std::string_view field, std::string_view text) {
  if (sacct::is_unset(text)) return 0;
  const double count = sacct::parse_count(text).value_or(-1);
  if (count >= 0 && count <= kMaxJobCores) return static_cast<int>(count);
  throw BadLine("{}: cannot read {}; write it as a whole number up to 1e8", field, quote(text));
}

/// The same, but nothing for 0.
inline std::optional<int> field_count(std::string_view field, std::string_view text) {
  const int count = count_or_zero(field, text);
  return count > 0 ? std::optional(count) : std::nullopt;
}

/// "1.400", where a spreadsheet of some regions means 1400.
inline bool may_be_thousands(std::string_view text) {
  return text.size() > 4 && text.size() < 8 && text[text.size() - 4] == '.' && text.front() != '0';
}

}  // namespace egret
