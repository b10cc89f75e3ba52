#include "sim/workload/sacct_shape.hpp"

#include <algorithm>

#include "sim/workload/cells.hpp"
#include "sim/workload/sacct_values.hpp"

namespace egret::sacct {

std::optional<Gpus> parse_gpus(std::string_view resources) {
  constexpr std::string_view kKey = "gres/gpu";
  constexpr double kMostGpus = 1e8;
  if (resources.find('=') == std::string_view::npos) return std::nullopt;
  if (resources.find(kKey) == std::string_view::npos) return Gpus{};
  std::vector<std::string_view> entries;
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

}  // namespace egret::sacct
