#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace egret {

/// Marks a notice that leaves the result as the inputs ask for it. Only `egret inspect` shows those.
std::string as_detail(std::string_view notice);

/// What a run shows of them: no details, and only the beginning of a long list. A last line says if more is to be seen.
std::vector<std::string> in_brief(std::span<const std::string> notices);

}  // namespace egret
