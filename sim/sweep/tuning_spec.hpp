#pragma once

#include <filesystem>

#include "models/core/json.hpp"

namespace egret {

/// Checks a tuning spec whole, and gives it with its defaults filled in and its runs spelled out, for
/// scripts/egret/tuner.py. docs/tuning.md has the format.
Json read_tuning_plan(const std::filesystem::path& file);

}  // namespace egret
