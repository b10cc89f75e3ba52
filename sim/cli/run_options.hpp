#pragma once

#include <string>
#include <vector>

#include "sim/cli/command.hpp"
#include "sim/world/run_spec.hpp"

namespace egret {

/// The flags that `run`, `compare` and `train` share: --workload, --platform, --placement, --set and --seed.
class RunOptions {
 public:
  /// The object must outlive the parsing.
  void add_to(CLI::App& command);
  /// Checked, with the names of bundled files resolved. The policy is the default one.
  RunSpec spec() const;
  /// The same where --workload may be left out.
  RunSpec spec_without_workload() const;

 private:
  RunSpec spec_;
  std::string platform_;
  std::vector<std::string> assignments_;
};

/// Names on standard error each setting that nothing has read.
void report_unread(const Settings& settings);

}  // namespace egret
