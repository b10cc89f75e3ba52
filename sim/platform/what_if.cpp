#include "sim/platform/what_if.hpp"

#include "models/core/error.hpp"
#include "sim/workload/cells.hpp"

namespace egret {

std::vector<std::string> listed_changes(const Settings& settings, const Parameter<std::string>& parameter) {
  const std::string text = settings.find(parameter).value_or("");
  std::vector<std::string_view> entries;
  split_cells(text, ';', entries);
  std::erase(entries, "");
  return {entries.begin(), entries.end()};
}

std::vector<slurm::Field> named_changes(const Settings& settings, const Parameter<std::string>& parameter,
                                        std::string_view example) {
  std::vector<slurm::Field> changes;
  for (const std::string& listed : listed_changes(settings, parameter)) {
    for (const std::string_view entry : slurm::Field{"", listed + ',', ""}.list()) {
      const std::size_t split = entry.find(entry.find('=') != std::string_view::npos ? '=' : ':');
      if (split == std::string_view::npos || split + 1 == entry.size())
        throw InputError("{}: cannot read {}; write it like {}", parameter.name(), quote(entry), example);
      changes.push_back({std::string(trimmed(entry.substr(0, split))), std::string(trimmed(entry.substr(split + 1))),
                         parameter.name()});
    }
  }
  return changes;
}

}  // namespace egret
