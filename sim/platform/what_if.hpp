#pragma once

#include "models/core/parameter.hpp"
#include "sim/slurm/field.hpp"

namespace egret {

/// The entries of a parameter that lists several, parted by semicolons. None if it is unset.
std::vector<std::string> listed_changes(const Settings& settings, const Parameter<std::string>& parameter);

/// The same where each is NAME=VALUE or NAME:VALUE. Commas part them too.
std::vector<slurm::Field> named_changes(const Settings& settings, const Parameter<std::string>& parameter,
                                        std::string_view example);

}  // namespace egret
