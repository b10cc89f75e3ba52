#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>

#include "models/core/parameter.hpp"
#include "sim/simgrid/hosts.hpp"

namespace egret {

/// Generates programs, labels their subprograms by simulating every class and width, and trains a classifier for each
/// strategy. Writes to `log` how far its choices are from the best on other programs. Returns the text of the file for
/// `programs.model`.
std::string train_resource_model(Hosts& hosts, const Settings& settings, std::uint64_t seed, std::ostream& log);

}  // namespace egret
