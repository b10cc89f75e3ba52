#pragma once

#include <span>
#include <vector>

#include "models/planner/policy.hpp"

namespace egret::agent {

inline constexpr std::size_t kValuesPerJob = 6;
inline constexpr std::size_t kValuesOfMachine = 6;

constexpr std::size_t observation_size(std::size_t window) { return window * kValuesPerJob + kValuesOfMachine; }

/// What an agent sees when it picks among the oldest of the `waiting` jobs: numbers in [0, 1], from requests alone.
/// docs/python.md lists them.
std::vector<float> observe(std::span<const JobRequest* const> jobs, std::size_t waiting, std::size_t window,
                           const Dispatcher& dispatcher);

}  // namespace egret::agent
