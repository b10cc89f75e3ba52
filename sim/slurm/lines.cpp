#include "sim/slurm/lines.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/workload/cells.hpp"
#include "sim/workload/text_input.hpp"

namespace egret::slurm {

std::vector<Line> split_lines(const std::string& bytes, const std::string& file_name) {
  std::vector<Line> lines;
  if (bytes.empty() || bytes == "\xef\xbb\xbf") return lines;
  std::istringstream stream(bytes);
  TextInput input(stream, file_name);
  std::size_t size = 0;
  while (const auto line = input.next_line()) {
    size += line->size() + 1;
    if (size > kMaxFileBytes)
      throw InputError("{}: larger than the limit of {} bytes; use a smaller file", file_name, kMaxFileBytes);
    // Files that were joined keep their byte-order marks, and pasted text has non-breaking blanks.
    std::string text = boost::replace_all_copy(std::string(*line), "\xef\xbb\xbf", "");
    boost::replace_all(text, "\xc2\xa0", " ");
    if (is_empty_row(text) || trimmed(text).starts_with('#')) continue;
    lines.push_back(
        {std::string(trimmed(text)), fmt::format("{}:{}", file_name, input.line_number()), is_blank(text.front())});
  }
  return lines;
}

std::vector<Line> read_lines(const std::filesystem::path& file) {
  return split_lines(read_file(file, kMaxFileBytes), file.string());
}

}  // namespace egret::slurm
