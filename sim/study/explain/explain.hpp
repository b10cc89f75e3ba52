#pragma once

#include <filesystem>
#include <string>

namespace egret {

/// What one job of a stored run asked for and got. With `repeats`, also why it waited and what the policy made of it:
/// that repeats the run from its manifest, which a process can do once.
std::string explain(const std::filesystem::path& folder, const std::string& job, bool repeats);

}  // namespace egret
