#include "models/presets/presets.hpp"

#include <map>

namespace egret {

JsonField load_preset(const std::string& name) {
  static const std::map<std::string_view, std::string_view> presets{
#include "preset_table.inc"
  };
  return parse_json(presets.at(name), name);
}

JsonField load_file_or_preset(const std::optional<std::string>& file, const std::string& preset) {
  return file ? load_json(*file) : load_preset(preset);
}

}  // namespace egret
