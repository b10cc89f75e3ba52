#include "sim/workload/accounting/submit_line.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "sim/text/cells.hpp"
#include "sim/text/slurm_values.hpp"

namespace egret {
namespace {

/// The options that take no value from the next word.
bool is_switch(std::string_view option) {
  constexpr std::string_view kLetters = "HhIkOQsVvWlKEu";
  constexpr std::string_view kWords =
      " contiguous exclusive get-user-env hold ignore-pbs label no-kill no-requeue no-shell nice overcommit overlap "
      "oversubscribe parsable pty quiet reboot requeue spread-job test-only unbuffered use-min-nodes verbose wait x11 ";
  return option.size() == 1 ? kLetters.find(option) != std::string_view::npos
                            : kWords.find(' ' + std::string(option) + ' ') != std::string_view::npos;
}

void take(std::string_view option, std::string_view value, SubmitOptions& options) {
  const auto is = [&](std::string_view letter, std::string_view word) { return option == letter || option == word; };
  if (option == "exclusive") (value == "user" ? options.owns_nodes : options.is_exclusive) = value != "mcs";
  if (is("s", "oversubscribe")) options.offers_cores = true;
  if (is("H", "hold") || is("b", "begin")) options.is_put_off = true;
  if (is("a", "array")) options.array_throttle = throttle_in(value);
  if (is("d", "dependency") || option == "depend") options.dependencies = value;
  if (is("L", "licenses")) options.licences = counted_in(value, "license/");
  if (option == "gres") options.per_node = counted_in(value, "gres/");
}

}  // namespace

// The first word that is no option is the script, and the rest belongs to it. Slurm drops the quotes, so the words of
// a value with blanks look the same. They are told from a script by having no dot or slash.
SubmitOptions SubmitOptions::of(std::string_view command) {
  SubmitOptions options;
  if (command.find(" -") == std::string_view::npos) return options;
  const std::vector<std::string_view> words = split_words(command);
  for (std::size_t next = 1; next < words.size(); ++next) {
    const std::string_view word = words[next];
    if (word == ":" || (!word.starts_with('-') && has_any(word, "./"))) break;
    if (!word.starts_with('-') || word.size() < 2) continue;
    const bool is_long = word.starts_with("--");
    const std::size_t end = is_long ? std::min(word.find('='), word.size()) : 2;
    const std::string_view option = word.substr(is_long ? 2 : 1, end - (is_long ? 2 : 1));
    std::string_view value = word.substr(std::min(end + (is_long ? 1 : 0), word.size()));
    if (end == word.size() && !is_switch(option) && next + 1 < words.size() && !words[next + 1].starts_with('-'))
      value = words[++next];
    while (!value.empty() && has_any(value.substr(0, 1), "'\"")) value = value.substr(1, value.size() - 2);
    take(option, value, options);
  }
  return options;
}

int throttle_in(std::string_view tasks) {
  const std::size_t sign = tasks.find('%');
  if (sign == std::string_view::npos) return 0;
  const std::string_view number = tasks.substr(sign + 1, tasks.find(']', sign) - sign - 1);
  return static_cast<int>(std::min(sacct::parse_count(number).value_or(0), 1e9));
}

std::vector<Counted> counted_in(std::string_view list, std::string_view prefix) {
  constexpr double kMost = 1e15;
  std::vector<Counted> all;
  for (std::string_view entry : split_cells(list, ',')) {
    if (entry.starts_with("gres:") || entry.starts_with("gres/")) entry.remove_prefix(5);
    std::vector<std::string_view> words = split_cells(entry.substr(0, entry.find('(')), ':');
    const double written =
        words.size() > 1 ? sacct::parse_count(boost::to_upper_copy(std::string(words.back()))).value_or(-1) : -1;
    if (written >= 0) words.pop_back();
    if (words.empty() || words.size() > 2 || words[0].empty() || is_word(words[0], "none") || written == 0) continue;
    const auto add = [&](const std::string& name) {
      const auto known = std::ranges::find(all, name, &Counted::name);
      Counted& own = known != all.end() ? *known : all.emplace_back(Counted{name, 0});
      own.count = static_cast<std::int64_t>(std::min(static_cast<double>(own.count) + std::max(written, 1.0), kMost));
    };
    const std::string name = sacct::resource_name(std::string(prefix).append(words[0]));
    add(name);
    if (words.size() == 2) add(name + ':' + std::string(words[1]));
  }
  return all;
}

}  // namespace egret
