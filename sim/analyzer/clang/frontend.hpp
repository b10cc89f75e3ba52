#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/analyzer/ir/module.hpp"

namespace egret::analyzer {

struct Sources {
  std::vector<std::string> files;       ///< Empty: all that the database lists.
  std::optional<std::string> database;  ///< A compile_commands.json.
  std::vector<std::string> flags;       ///< Added to those of the database.
};

/// Compiles and links the sources. If one does not compile, Clang prints why and an InputError follows.
Module read_sources(const Sources& sources);

}  // namespace egret::analyzer
