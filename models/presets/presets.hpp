#pragma once

#include <optional>
#include <string>

#include "models/core/json.hpp"

namespace egret {

/// A JSON file of this folder, by its file name.
JsonField load_preset(const std::string& name);
/// The user's file if there is one, else that preset.
JsonField load_file_or_preset(const std::optional<std::string>& file, const std::string& preset);

}  // namespace egret
