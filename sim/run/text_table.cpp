#include "sim/run/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>

#include "models/core/containers.hpp"

namespace egret {

std::string text_table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  const auto line = [&](const std::vector<std::string>& cells) {
    std::string text;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      text += alignment[i] == '<' ? fmt::format("{:<{}}  ", cells[i], widths[i])
                                  : fmt::format("{:>{}}  ", cells[i], widths[i]);
    }
    return boost::trim_right_copy(text) + '\n';
  };
  std::string table =
      line(rows.front()) + line(map_to_vector(widths, [](auto width) { return std::string(width, '-'); }));
  for (std::size_t i = 1; i < rows.size(); ++i) table += line(rows[i]);
  return table;
}

std::string readable_number(double value) {
  const double size = std::abs(value);
  if (size < 1e18 && (size >= 999.95 || value == std::floor(value))) {
    return (value < 0 ? "-" : "") + fmt::format("{}", fmt::group_digits(std::llround(size)));
  }
  return fmt::format("{:#.{}g}", value, size < 1 ? 3 : 4);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

}  // namespace egret
