#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace egret {

/// The names in Slurm's "n[01-03,07],rack[1-2]-gpu[1-4]", in order; the last bracket runs fastest. Commas or blanks
/// part its entries. A malformed list, or one past the limits, is an InputError that names no file.
std::vector<std::string> expand_hostlist(std::string_view hostlist);

}  // namespace egret
