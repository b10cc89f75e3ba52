#include "sim/workload/swf/swf_line.hpp"

#include <algorithm>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <span>

#include "sim/text/cells.hpp"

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
constexpr std::size_t kLongestPlainLine = 512;

/// The number at the start of eight letters, and its length. It has no branch, since lengths cannot be predicted.
std::pair<std::int64_t, std::size_t> up_to_eight_digits(const char* letters) {
  constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;
  std::uint64_t word = boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(letters));
  word ^= '0' * kEachByte;
  const std::size_t digits = std::countr_zero((word | (word + (0x80 - 10) * kEachByte)) & 0x80 * kEachByte) / 8;
  word <<= (64 - 8 * digits) % 64;
  // Neighbours are joined: digits into pairs, pairs into fours, and those into one.
  word = (word * (10 << 8 | 1) >> 8) & 0x00ff'00ff'00ff'00ff;
  word = (word * (100 << 16 | 1) >> 16) & 0x0000'ffff'0000'ffff;
  return {word * (std::uint64_t{10'000} << 32 | 1) >> 32, digits};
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
  cells = split_words(line);
  return cells.size() > best.size() ? cells : best;
}

/// "12.0" names the same job or user as "12".
std::string_view without_zero_decimals(std::string_view number) {
  const std::size_t last = number.find_last_not_of('0');
  return last != std::string_view::npos && last > 0 && number[last] == '.' ? number.substr(0, last) : number;
}

}  // namespace

void SwfLine::check_tabbed_cells(std::string_view line) {
  const std::vector<std::string_view> cells = split_cells(line, '\t');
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
  constexpr std::string_view kPadding = " ........";  // Spares every test for the line's end.
  std::array<char, kLongestPlainLine + kPadding.size()> padded;
  if (line.size() > kLongestPlainLine) return false;
  kPadding.copy(&padded[line.copy(padded.data(), line.size())], kPadding.size());
  std::size_t next = 0;
  for (int field = 0; field < kFieldCount; ++field) {
    while (is_blank(padded[next])) ++next;
    const std::size_t begin = next;
    if (std::string_view(&padded[next], 3) == "-1 ") {  // Half of all fields.
      texts_[field] = {line.data() + begin, 2};
      numbers_[field] = -1;
      next += 3;
      continue;
    }
    const bool negative = padded[next] == '-';
    if (negative) [[unlikely]] {
      ++next;
    }
    auto [value, digits] = up_to_eight_digits(&padded[next]);
    if (digits == 0) return false;
    for (next += digits; !is_blank(padded[next]); ++next) {
      if (!is_digit(padded[next]) || ++digits > kMostExactDigits) return false;
      value = 10 * value + (padded[next] - '0');
    }
    texts_[field] = {line.data() + begin, next++ - begin};
    numbers_[field] = static_cast<double>(negative ? -value : value);
  }
  if (next < line.size()) further_numbers_ = count_further_numbers(split_words(line.substr(next)));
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
