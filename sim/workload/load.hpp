#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "models/core/cluster.hpp"
#include "models/core/error.hpp"
#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// A table that needs `workload.mapping`.
class UnmappedTable : public InputError {
 public:
  UnmappedTable(const std::string& file, std::string proposal)
      : InputError(
            "{}: this seems to be a table with columns of its own; 'egret inspect' proposes a mapping for it, "
            "to check and pass with --set workload.mapping=FILE",
            file),
        proposal_(std::move(proposal)) {}

  /// The text of a mapping, for the user to confirm.
  const std::string& proposal() const { return proposal_; }

 private:
  std::string proposal_;
};

/// If the file is missing, the InputError says how to get it.
std::ifstream open_workload(const std::filesystem::path& file);

/// Reads a workload file of any format, plain or compressed. "-" is standard input. Of an export of several clusters
/// it takes `cluster`, unless `workload.cluster` names another.
Workload read_workload(const std::string& file, const Settings& settings, std::string_view cluster = {});

/// Makes the first submission the workload's origin, so that nothing depends on when the log began. Call it first.
void count_from_first_instant(Workload& workload);

/// Applies the `workload.*` parameters that select or reshape jobs.
void transform_workload(Workload& workload, const Cluster& cluster, const Settings& settings, std::uint64_t seed);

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
