#include <algorithm>

#include "models/core/error.hpp"
#include "sim/slurm/field.hpp"
#include "sim/text/cells.hpp"

namespace egret {
namespace {

constexpr std::size_t kMaxHostlistNames = 1'000'000;
constexpr std::size_t kMaxHostNameBytes = 255;

struct NumberRange {
  std::int64_t first;
  std::int64_t last;
  std::size_t width;  ///< Shorter numbers get leading zeros.
};

/// Some letters, and the bracket after them if there is one.
struct NamePart {
  std::string_view letters;
  std::vector<NumberRange> ranges{};
};

class HostlistParser {
 public:
  explicit HostlistParser(std::string_view hostlist) : whole_(hostlist), rest_(hostlist) {}

  /// The parts of each entry.
  std::vector<std::vector<NamePart>> entries() {
    std::vector<std::vector<NamePart>> entries;
    double names = 0;
    while (!rest_.empty()) {
      if (is_at_separator()) {
        rest_.remove_prefix(1);
        continue;
      }
      names += count_names(entries.emplace_back(entry()));
      if (names > kMaxHostlistNames) fail(fmt::format("has more than the limit of {} names", kMaxHostlistNames));
    }
    return entries;
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    throw InputError("the node list {} {}; write it like n[01-04,07],g1", quote(whole_), problem);
  }

  bool is_at_separator() const { return rest_.front() == ',' || is_blank(rest_.front()); }

  std::vector<NamePart> entry() {
    std::vector<NamePart> parts;
    while (!rest_.empty() && !is_at_separator()) {
      NamePart& part = parts.emplace_back(NamePart{rest_.substr(0, rest_.find_first_of(", \t["))});
      const auto is_foreign = [](unsigned char letter) {
        return letter < ' ' || letter > '~' || std::string_view("]=\"';|").find(letter) != std::string_view::npos;
      };
      if (std::ranges::any_of(part.letters, is_foreign)) fail("has a character that no name can hold");
      rest_.remove_prefix(part.letters.size());
      if (!rest_.starts_with('[')) break;
      const std::size_t closing = rest_.find(']');
      if (closing == std::string_view::npos) fail("lacks a ']'");
      part.ranges = ranges(rest_.substr(1, closing - 1));
      rest_.remove_prefix(closing + 1);
    }
    return parts;
  }

  std::vector<NumberRange> ranges(std::string_view inside) const {
    const std::vector<std::string_view> cells = split_cells(inside, ',');
    if (cells.empty()) fail("has an empty bracket");
    std::vector<NumberRange> ranges;
    for (const std::string_view cell : cells) {
      const std::string_view first = cell.substr(0, cell.find('-'));
      ranges.push_back({number(first), number(first == cell ? cell : cell.substr(first.size() + 1)), first.size()});
      if (ranges.back().last < ranges.back().first) fail("has a range that runs backwards");
    }
    return ranges;
  }

  std::int64_t number(std::string_view digits) const {
    if (digits.empty() || digits.size() > kMostExactDigits || !std::ranges::all_of(digits, is_digit))
      fail(fmt::format("has {} where a number belongs", quote(digits)));
    return static_cast<std::int64_t>(*parse_number(digits));
  }

  double count_names(const std::vector<NamePart>& parts) const {
    double names = 1;
    std::size_t longest = 0;
    for (const auto& [letters, ranges] : parts) {
      double numbers = 0;
      std::size_t digits = 0;
      for (const auto& [first, last, width] : ranges) {
        numbers += static_cast<double>(last - first + 1);
        digits = std::max({digits, width, std::to_string(last).size()});
      }
      names *= std::max(numbers, 1.0);
      longest += letters.size() + digits;
    }
    if (longest > kMaxHostNameBytes) fail(fmt::format("has a name past the limit of {} bytes", kMaxHostNameBytes));
    return names;
  }

  std::string_view whole_;
  std::string_view rest_;
};

void add_names(const std::string& start, const std::vector<NamePart>& parts, std::size_t next,
               std::vector<std::string>& names) {
  if (next == parts.size()) return names.push_back(start);
  const auto& [letters, ranges] = parts[next];
  if (ranges.empty()) return names.push_back(start + std::string(letters));
  for (const auto& [first, last, width] : ranges) {
    for (std::int64_t number = first; number <= last; ++number) {
      add_names(fmt::format("{}{}{:0{}}", start, letters, number, width), parts, next + 1, names);
    }
  }
}

}  // namespace

std::vector<std::string> expand_hostlist(std::string_view hostlist) {
  std::vector<std::string> names;
  for (const std::vector<NamePart>& parts : HostlistParser(hostlist).entries()) add_names("", parts, 0, names);
  return names;
}

}  // namespace egret
