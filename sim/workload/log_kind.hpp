#pragma once

#include <optional>
#include <string_view>

namespace egret {

/// What a text that starts so is, and what to do, if it is something that Egret knows and does not read as a workload.
std::optional<std::string_view> other_kind_of_text(std::string_view start);

/// The same for bytes that are not text.
std::string_view kind_of_binary(std::string_view start);

/// Whether the first lines have SWF's comments, or its rows of numbers.
bool looks_like_swf(std::string_view start);
/// Whether one of them is mostly numbers, so that advice on SWF may help.
bool has_row_of_numbers(std::string_view start);

}  // namespace egret
