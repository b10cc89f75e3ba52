#pragma once

#include <string>

#include "models/core/json.hpp"

namespace egret {

/// A JSON file of this folder, by its file name.
JsonDocument load_preset(const std::string& name);

}  // namespace egret
