#pragma once

#include "models/core/json.hpp"
#include "models/replay/outcome.hpp"
#include "sim/world/inputs.hpp"

namespace egret {

inline const Parameter<std::int64_t> kRangeSeeds(
    {.name = "output.seeds",
     .help =
         "Also simulate the same jobs with the next seeds, this many in all, and give the range of the main metrics. "
         "Unset: 1, but 5 for slurm in a comparison.",
     .min = 1,
     .max = 1000,
     .used_by = "by a policy other than recorded"});

/// The `seeds.*` metrics of `output.seeds`.
class SeedRange {
 public:
  /// Simulates the other seeds, each in a fork. It must come before the run itself, which uses up the inputs.
  SeedRange(const RunSpec& spec, Inputs& inputs);

  void add_to(Outcome& outcome);

 private:
  void include(const Json& summary);

  const Inputs& inputs_;
  std::int64_t seeds_;
  std::map<std::string, std::vector<double>> values_;
};

}  // namespace egret
