#pragma once

#include <cstdint>
#include <string>

#include "models/core/random.hpp"
#include "models/program/program.hpp"

namespace egret {

/// Draws a program: its technology, its graph, and each subprogram's work, scaling, memory and communication.
program::Program random_program(Random& random);

/// A list of such programs as JSON text, with exponential gaps between their submissions.
std::string generate_programs(int count, Seconds mean_gap, std::uint64_t seed);

}  // namespace egret
