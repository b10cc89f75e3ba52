#pragma once

#include <boost/random/mersenne_twister.hpp>
#include <cstdint>
#include <random>
#include <string_view>
#include <vector>

namespace egret {

/// Draw from it with Boost's distributions: the standard library's differ between compilers.
using Random = boost::random::mt19937_64;

/// Each use of a run's seed names its own stream, so that adding one use changes no other.
inline Random make_random(std::uint64_t seed, std::string_view stream) {
  std::vector<std::uint32_t> words{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)};
  for (const unsigned char letter : stream) words.push_back(letter);
  std::seed_seq sequence(words.begin(), words.end());
  return Random(sequence);
}

}  // namespace egret
