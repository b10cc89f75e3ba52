#include "sim/workload/accounting/submit_line.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <utility>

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

constexpr double kUsualNice = 100;

using Clauses = std::vector<std::string>;

/// Takes terms from `rest` up to its end or a closing bracket.
std::optional<Clauses> take_clauses(std::string_view& rest, int depth) {
  constexpr std::size_t kMostClauses = 256;
  constexpr int kDeepest = 16;
  Clauses all;
  for (char sign = '&';; rest.remove_prefix(1)) {
    std::optional<Clauses> term;
    if (rest.starts_with('(') || rest.starts_with('[')) {
      rest.remove_prefix(1);
      if (depth < kDeepest) term = take_clauses(rest, depth + 1);
      if (!term || rest.empty()) return std::nullopt;
      rest.remove_prefix(1);
    } else {
      const std::string_view name = rest.substr(0, rest.find_first_of("&,|()[]*"));
      rest.remove_prefix(name.size());
      term = trimmed(name).empty() ? Clauses() : Clauses{std::string(trimmed(name))};
    }
    if (sign != '|' || all.empty() || term->empty()) {
      all.insert(all.end(), term->begin(), term->end());
    } else {
      for (const std::string& earlier : std::exchange(all, {})) {
        for (const std::string& later : *term) all.push_back(fmt::format("{}|{}", earlier, later));
      }
    }
    if (all.size() > kMostClauses) return std::nullopt;
    if (rest.empty() || rest.starts_with(')') || rest.starts_with(']')) return all;
    sign = rest.front();
    if (sign != '&' && sign != ',' && sign != '|') return std::nullopt;
  }
}

void take(std::string_view option, std::string_view value, SubmitOptions& options) {
  const auto is = [&](std::string_view letter, std::string_view word) { return option == letter || option == word; };
  if (option == "exclusive") (value == "user" ? options.owns_nodes : options.is_exclusive) = value != "mcs";
  if (is("s", "oversubscribe")) options.offers_cores = true;
  if (is("H", "hold") || is("b", "begin")) options.is_put_off = true;
  if (is("a", "array")) options.array_throttle = throttle_in(value);
  if (is("d", "dependency") || option == "depend") options.dependencies = value;
  if (is("L", "licenses")) options.licences = counted_in(value, "license/");
  if (is("p", "partition")) options.partitions = value;
  if (is("w", "nodelist") || is("x", "exclude")) options.names_nodes = true;
  if (option == "nice")
    options.nice = static_cast<int>(std::clamp(parse_number(value).value_or(kUsualNice), -2e9, 2e9));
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

std::optional<std::vector<std::string>> parse_constraints(std::string_view text) {
  if (sacct::is_unset(text) || text == "(null)") return Clauses();
  auto clauses = take_clauses(text, 0);
  return text.empty() ? clauses : std::nullopt;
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
