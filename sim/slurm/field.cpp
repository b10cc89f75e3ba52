#include "sim/slurm/field.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

#include "models/core/error.hpp"
#include "sim/slurm/hostlist.hpp"
#include "sim/workload/cells.hpp"
#include "sim/workload/sacct_values.hpp"

namespace egret::slurm {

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
  std::vector<std::string_view> cells;
  if (value.find(';') != std::string::npos) fail("part the list by commas");
  if (!is_unset()) split_cells(value, ',', cells);
  std::erase(cells, "");
  return {cells.begin(), cells.end()};
}

std::vector<std::string> Field::hosts() const {
  try {
    return expand_hostlist(is("(null)") ? "" : value);
  } catch (const InputError& error) {
    throw InputError("{}: {}", where, error.what());
  }
}

void Field::fail(std::string_view problem) const {
  throw InputError("{}: {}: {}", where, quote(name + '=' + value), problem);
}

const Field* Record::find(std::string_view key) const {
  const auto found = fields.find(key);
  return found == fields.end() ? nullptr : &found->second;
}

const Field& Record::at(const std::string& name) const {
  const Field* const field = find(boost::to_lower_copy(name));
  if (field == nullptr) head.fail(fmt::format("it has no {}; if the file is cut short, export it again", name));
  return *field;
}

}  // namespace egret::slurm
