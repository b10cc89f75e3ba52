#pragma once

#include <string>
#include <vector>

namespace egret {

/// Aligned columns for a terminal, under a ruled header. `alignment` has a '<' or a '>' for each column.
std::string text_table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment);

/// About four significant digits, and commas between thousands.
std::string readable_number(double value);

/// "1 run", "1,200 runs".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace egret
