#include "sim/slurm/field.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

#include "models/core/error.hpp"
#include "sim/text/cells.hpp"
#include "sim/text/slurm_values.hpp"

namespace egret::slurm {
namespace {

constexpr std::size_t kMostItemsListed = 24;

bool is_neutral(const Field& field, const KeyTable& keys) {
  return field.is_unset() || field.is("NO") || field.is("ALL") || boost::iends_with(field.value, "/none") ||
         field.is("00:00:00") || (keys.is_zero_neutral && field.is("0"));
}

}  // namespace

std::string Field::key() const { return boost::to_lower_copy(name); }

bool Field::is(std::string_view word) const { return boost::iequals(value, word); }

bool Field::is_unset() const {
  return value.empty() || is("(null)") || is("N/A") || is("NONE") || is("UNLIMITED") || is("INFINITE") || is("-1");
}

std::int64_t Field::integer(std::int64_t min, std::int64_t max) const {
  const auto number = parse_number(value);
  if (!number || value.find('.') != std::string::npos || *number != std::floor(*number) ||
      *number < static_cast<double>(min) || *number > static_cast<double>(max))
    fail(fmt::format("give a whole number from {} to {}", min, max));
  return static_cast<std::int64_t>(*number);
}

std::int64_t Field::count(std::int64_t min, std::int64_t max) const {
  const auto number = sacct::parse_count(boost::to_upper_copy(value));
  // A plain number is checked as it is written, since 1.000 may be a thousand.
  return Field{name, number && !parse_number(value) ? fmt::format("{:.0f}", *number) : value, where}.integer(min, max);
}

bool Field::yes() const {
  if (is("YES") || is("TRUE") || is("UP") || is("1")) return true;
  if (!is("NO") && !is("FALSE") && !is("DOWN") && !is("0")) fail("give YES or NO");
  return false;
}

std::optional<int> Field::limit() const {
  return is_unset() ? std::nullopt : std::optional<int>(count(0, std::numeric_limits<int>::max()));
}

std::optional<Bytes> Field::memory() const {
  constexpr double kMostBytes = 1e18;
  if (is_unset()) return std::nullopt;
  const auto memory = sacct::parse_memory(boost::to_upper_copy(value));
  const bool has_point = value.find('.') != std::string::npos && parse_number(value);
  if (!memory || has_point || memory->bytes > kMostBytes) fail("give whole megabytes, such as 64000");
  return static_cast<Bytes>(memory->bytes);
}

std::optional<Seconds> Field::duration() const {
  if (is_unset()) return std::nullopt;
  const auto time = sacct::parse_duration(value.find_first_of(":-") == std::string::npos ? value + ":00" : value);
  if (!time) fail("give minutes, HH:MM:SS, D-HH:MM:SS or UNLIMITED");
  return time;
}

std::vector<std::string> Field::list() const {
  if (value.find(';') != std::string::npos) fail("part the list by commas");
  return is_unset() ? std::vector<std::string>() : nonempty_cells(value, ',');
}

std::vector<std::string> Field::hosts() const {
  return blaming(where, [&] { return expand_hostlist(is("(null)") ? "" : value); });
}

void Field::fail(std::string_view problem) const {
  throw InputError("{}: {}: {}", where, quote(name + '=' + value), problem);
}

const Field* Record::find(std::string_view key) const {
  const auto found = fields.find(key);
  return found == fields.end() ? nullptr : &found->second;
}

const Field& Record::operator[](std::string_view key) const {
  static const Field unset;
  const Field* const field = find(key);
  return field != nullptr ? *field : unset;
}

const Field& Record::at(const std::string& name) const {
  const Field* const field = find(boost::to_lower_copy(name));
  if (field == nullptr) head.fail(fmt::format("it has no {}; if the file is cut short, export it again", name));
  return *field;
}

bool is_among(std::string_view name, std::string_view names) {
  return std::ranges::any_of(split_cells(names, ' '), [&](std::string_view one) {
    const bool is_open = one.ends_with('*');
    one.remove_suffix(is_open ? 1 : 0);
    return is_word(is_open ? name.substr(0, one.size()) : name, one);
  });
}

void Remarks::add(std::string_view topic, const std::string& item) {
  auto known = std::ranges::find(topics_, topic, &Topic::words);
  if (known == topics_.end()) known = topics_.insert(known, {std::string(topic)});
  if (known->items.insert(boost::to_lower_copy(item)).second && known->first_items.size() < kMostItemsListed) {
    known->first_items.push_back(item);
  }
}

void Remarks::add_unmodelled(const std::string& item) {
  add("these would affect scheduling, and are not modelled", item);
}

void Remarks::sort_out(const Field& field, const KeyTable& keys) {
  if (is_among(field.name, keys.unmodelled)) {
    if (!is_neutral(field, keys)) add_unmodelled(field.name);
  } else if (!is_among(field.name, keys.settled)) {
    add("these are no keys of Slurm's as far as Egret knows, and are passed over", field.name);
  }
}

void Remarks::sort_out(const Record& record, const KeyTable& keys) {
  for (const auto& [key, field] : record.fields) sort_out(field, keys);
}

void Remarks::append_to(std::vector<std::string>& notices) const {
  for (const auto& [words, first_items, items] : topics_) {
    const std::size_t more = items.size() - first_items.size();
    notices.push_back(printable(fmt::format("{}: {}: {}{}", file_, words, fmt::join(first_items, ", "),
                                            more > 0 ? fmt::format(" and {} more", more) : "")));
  }
}

}  // namespace egret::slurm
