#include "sim/workload/sacct_shape.hpp"

#include <algorithm>

#include "sim/workload/cells.hpp"
#include "sim/workload/sacct_values.hpp"

namespace egret::sacct {
namespace {

constexpr double kMostGpus = 1e8;

int throttle_in(std::string_view tasks) {
  const std::size_t sign = tasks.find('%');
  if (sign == std::string_view::npos) return 0;
  const std::string_view number = tasks.substr(sign + 1, tasks.find(']', sign) - sign - 1);
  return static_cast<int>(std::min(parse_count(number).value_or(0), 1e9));
}

}  // namespace

std::optional<Gpus> parse_gpus(std::string_view resources) {
  constexpr std::string_view kKey = "gres/gpu";
  if (resources.find('=') == std::string_view::npos) return std::nullopt;
  if (resources.find(kKey) == std::string_view::npos) return Gpus{};
  thread_local std::vector<std::string_view> entries;  // Kept, since a log has millions of rows.
  split_cells(resources, ',', entries);
  Gpus gpus;
  double typed = 0;
  for (const std::string_view entry : entries) {
    const std::string_view key = entry.substr(0, entry.find('='));
    if (key != kKey && !key.starts_with("gres/gpu:")) continue;  // Such as gres/gpumem.
    const auto count = parse_count(entry.substr(std::min(key.size() + 1, entry.size())));
    if (!count || typed + *count > kMostGpus) return std::nullopt;
    if (key == kKey) {
      gpus.count = static_cast<int>(*count);
    } else if (*count > 0) {
      gpus.has_several_types = typed > 0;
      gpus.type = key.substr(kKey.size() + 1);
      typed += *count;
    }
  }
  gpus.has_several_types = gpus.has_several_types || (typed > 0 && typed < gpus.count);
  gpus.count = std::max(gpus.count, static_cast<int>(typed));
  if (gpus.has_several_types) gpus.type = {};
  return gpus;
}

std::optional<Gpus> parse_generic_gpus(std::string_view resources) {
  std::vector<std::string_view> entries;
  std::vector<std::string_view> words;
  split_cells(resources, ',', entries);
  Gpus gpus;
  for (std::string_view entry : entries) {
    if (entry.starts_with("gres:") || entry.starts_with("gres/")) entry.remove_prefix(5);
    split_cells(entry.substr(0, entry.find('(')), ':', words);
    if (words.empty() || words.front() != "gpu") continue;
    const auto count = words.size() > 1 ? parse_number(words.back()) : std::nullopt;
    const std::size_t names = words.size() - (count ? 1 : 0);
    if (names > 2 || (count && (!parse_count(words.back()) || gpus.count + *count > kMostGpus))) return std::nullopt;
    gpus.has_several_types = gpus.count > 0;
    gpus.type = names == 2 && gpus.count == 0 ? words[1] : std::string_view();
    gpus.count += static_cast<int>(count.value_or(1));
  }
  return gpus;
}

std::optional<std::vector<std::string>> parse_constraints(std::string_view text) {
  if (is_unset(text) || text == "(null)") return std::vector<std::string>();
  const auto has_any = [&](const char* letters) { return text.find_first_of(letters) != std::string_view::npos; };
  if (has_any("[]()*") || (has_any("&,") && has_any("|"))) return std::nullopt;
  std::string joined(text);
  std::ranges::replace(joined, ',', '&');
  std::vector<std::string_view> features;
  split_cells(joined, '&', features);
  std::erase(features, "");
  return std::vector<std::string>(features.begin(), features.end());
}

bool asks_for_exclusive_use(std::string_view submit_line) {
  if (submit_line.empty()) return false;
  std::vector<std::string_view> words;
  split_cells(submit_line, ' ', words);
  return std::ranges::count(words, "--exclusive") > 0;
}

int array_throttle(std::string_view id, std::string_view submit_line) {
  if (submit_line.find('%') == std::string_view::npos) return throttle_in(id);
  std::vector<std::string_view> words;
  split_cells(submit_line, ' ', words);
  for (std::size_t next = 1; next < words.size(); ++next) {
    const std::string_view word = words[next];
    const bool is_value = words[next - 1] == "-a" || words[next - 1] == "--array";
    if ((is_value || word.starts_with("-a") || word.starts_with("--array=")) && throttle_in(word) > 0)
      return throttle_in(word);
  }
  return throttle_in(id);
}

}  // namespace egret::sacct
