#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace egret {

struct GeneratorOptions {
  int jobs = 10'000;
  int processors = 128;
  std::optional<double> load{};  ///< The offered load. Nothing: the model's own rate of arrivals.
  int users = 40;                ///< 0: the bare model, with no users and no requests.
  std::uint64_t seed = 1;
};

/// Writes a synthetic log in SWF, a piece at a time: the Lublin-Feitelson model, with users who repeat their jobs and
/// ask for too much time.
void generate_swf(const GeneratorOptions& options, const std::function<void(std::string_view)>& write);

}  // namespace egret
