#include "sim/workload/swf_line.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "sim/workload/cells.hpp"

namespace egret {
namespace {

constexpr std::array<std::string_view, SwfLine::kFieldCount> kSwfFieldNames{"job number",
                                                                            "submit time",
                                                                            "wait time",
                                                                            "run time",
                                                                            "allocated processors",
                                                                            "CPU time",
                                                                            "used memory",
                                                                            "requested processors",
                                                                            "requested time",
                                                                            "requested memory",
                                                                            "status",
                                                                            "user",
                                                                            "group",
                                                                            "executable",
                                                                            "queue",
                                                                            "partition",
                                                                            "preceding job",
                                                                            "think time"};
constexpr int kMostExactDigits = 15;

std::vector<std::string_view> swf_words(std::string_view line) {
  std::vector<std::string_view> words;
  for (std::size_t begin = 0, end = 0; end < line.size(); begin = end + 1) {
    end = line.find_first_of(" \t", begin);
    if (const auto word = trimmed(line.substr(begin, end - begin)); !word.empty()) words.push_back(word);
  }
  return words;
}

/// How many of the cells after the 18th are numbers, up to the first that is not. Refuses a second record among them.
int count_further_numbers(std::span<const std::string_view> cells) {
  const auto is_number = [](std::string_view cell) { return parse_number(cell).has_value(); };
  const auto comment = std::ranges::find_if(cells, [](auto cell) { return cell.find_first_of(";#") == 0; });
  // Where a line end is lost, the last field of one record may run into the first of the next.
  if (const auto numbers = std::count_if(cells.begin(), comment, is_number); numbers >= SwfLine::kFieldCount - 1) {
    throw BadLine("{} numbers make more than one SWF record; give each a line, or cut the columns after the 18th",
                  SwfLine::kFieldCount + numbers);
  }
  return static_cast<int>(std::ranges::find_if_not(cells, is_number) - cells.begin());
}

/// The line's cells under whichever separator gives enough of them, else under the one that gives the most.
std::vector<std::string_view> swf_cells(std::string_view line) {
  std::vector<std::string_view> best;
  std::vector<std::string_view> cells;
  for (const char separator : {';', ',', '\t'}) {
    split_cells(line, separator, cells);
    if (separator == '\t') std::erase(cells, "");
    const bool first_is_one_word = !cells.empty() && std::ranges::none_of(cells.front(), is_blank);
    if (first_is_one_word && cells.size() > best.size()) best = cells;
    if (best.size() >= SwfLine::kFieldCount) return best;
  }
  cells = swf_words(line);
  return cells.size() > best.size() ? cells : best;
}

/// "12.0" names the same job or user as "12".
std::string_view without_zero_decimals(std::string_view number) {
  const std::size_t last = number.find_last_not_of('0');
  return last != std::string_view::npos && last > 0 && number[last] == '.' ? number.substr(0, last) : number;
}

}  // namespace

void SwfLine::check_tabbed_cells(std::string_view line) {
  std::vector<std::string_view> cells;
  split_cells(line, '\t', cells);
  for (std::size_t field = 0; field < std::min<std::size_t>(cells.size(), kFieldCount - 1); ++field) {
    if (!cells[field].empty() && std::ranges::none_of(cells[field], is_blank)) continue;
    throw BadLine("field {} ({}): {} is not one number; correct it (-1 stands for unknown)", field + 1,
                  kSwfFieldNames[field], quote(cells[field]));
  }
}

SwfLine::SwfLine(std::string_view line) {
  if (!read_plain_integers(line)) read_any_spelling(line);
}

/// The fast path, which nearly every line of a real log takes.
bool SwfLine::read_plain_integers(std::string_view line) {
  const char* next = line.data();
  const char* const end = next + line.size();
  for (int field = 0; field < kFieldCount; ++field) {
    while (next != end && is_blank(*next)) ++next;
    const char* const begin = next;
    if (end - next > 2 && std::string_view(next, 3) == "-1 ") {  // Half of all fields.
      texts_[field] = {begin, 2};
      numbers_[field] = -1;
      next += 3;
      continue;
    }
    const bool negative = next != end && *next == '-';
    const char* const digits = next += negative;
    std::uint64_t value = 0;
    while (next != end && *next >= '0' && *next <= '9') value = 10 * value + (*next++ - '0');
    if (next == digits || next - digits > kMostExactDigits || (next != end && !is_blank(*next))) return false;
    texts_[field] = {begin, next};
    next += next != end;
    const auto magnitude = static_cast<std::int64_t>(value);
    numbers_[field] = static_cast<double>(negative ? -magnitude : magnitude);
  }
  if (next != end) further_numbers_ = count_further_numbers(swf_words({next, end}));
  return true;
}

void SwfLine::read_any_spelling(std::string_view line) {
  const std::vector<std::string_view> cells = swf_cells(line);
  if (cells.size() < kFieldCount) {
    throw BadLine("an SWF record has 18 fields, but {} has {}; complete it with -1 for what is unknown", quote(line),
                  cells.size());
  }
  for (int field = 0; field < kFieldCount; ++field) {
    texts_[field] = cells[field];
    if (field + 1 == kFieldCount) texts_[field] = texts_[field].substr(0, texts_[field].find(';'));  // A comment.
    const auto number = parse_number(texts_[field]);
    if (!number && texts_[field].find(',') != std::string_view::npos) {
      refuse(field, "has a comma; write decimals with a point and no thousands separator");
    }
    if (!number) refuse(field, "is not a finite number; correct it (-1 stands for unknown)");
    numbers_[field] = *number + 0.0;  // No negative zero.
    texts_[field] = without_zero_decimals(texts_[field]);
  }
  if (cells[kThinkTime].find(';') == std::string_view::npos) {
    further_numbers_ = count_further_numbers(std::span(cells).subspan(kFieldCount));
  }
}

void SwfLine::refuse(int field, std::string_view problem) const {
  throw BadLine("field {} ({}): {} {}", field + 1, kSwfFieldNames[field], quote(texts_[field]), problem);
}

}  // namespace egret
