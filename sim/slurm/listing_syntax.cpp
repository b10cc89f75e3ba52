#include "models/core/error.hpp"
#include "sim/slurm/syntax.hpp"
#include "sim/workload/cells.hpp"

namespace egret::slurm {
namespace {

/// scontrol prints these last, as the administrator typed them.
constexpr std::string_view kFreeText = "Reason Comment Extra";

}  // namespace

std::vector<Record> parse_listing(const std::vector<Line>& lines, std::string_view heads) {
  std::vector<Record> records;
  bool is_in_free_text = false;
  for (const Line& line : lines) {
    const std::string_view first_key = leading_key(line.text);
    if (first_key.empty() && is_in_free_text && line.is_indented) continue;
    const bool is_head = is_among(first_key, heads);
    if (first_key.empty() || (records.empty() && !is_head)) {
      throw InputError("{}: {} is not what scontrol prints here; remove it, or export the file again", line.where,
                       quote(line.text));
    }
    is_in_free_text = false;
    Field* last = nullptr;
    for (std::string_view rest = line.text; !rest.empty() && !is_in_free_text;) {
      const std::string_view word = rest.substr(0, rest.find_first_of(" \t"));
      rest = trimmed(rest.substr(word.size()));
      const std::string_view name = leading_key(word);
      if (name.empty()) {  // A value with blanks, such as OS=Linux 6.1 #1 SMP.
        if (last == nullptr) throw InputError("{}: remove the blank before the =, as scontrol prints none", line.where);
        last->value.append(" ").append(word);
        continue;
      }
      const Field field{std::string(name), std::string(word.substr(name.size() + 1)), line.where};
      is_in_free_text = is_among(name, kFreeText);
      last = is_head && last == nullptr ? &records.emplace_back(Record{field}).head
                                        : &records.back().fields.insert_or_assign(field.key(), field).first->second;
    }
  }
  return records;
}

}  // namespace egret::slurm
