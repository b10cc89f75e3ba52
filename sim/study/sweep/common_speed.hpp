#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "sim/world/run_spec.hpp"

namespace egret {

/// The reference speed of runs that are compared: that of the slowest node of any. With each run's own, a job would
/// take another time on the same node, and faster nodes would gain nothing.
class CommonSpeed {
 public:
  static constexpr const char* kParameter = "workload.reference_speed";

  /// Reads files only where the runs differ in their platforms. One that cannot be read is left for its runs to report.
  CommonSpeed(std::size_t runs, const std::function<RunSpec(std::size_t)>& run);

  /// In flop/s. Nothing if every run would choose the same by itself.
  std::optional<double> speed() const { return speed_; }
  /// Sets the speed only where it changes the run, so that a widened sweep reuses the others.
  RunSpec applied_to(RunSpec run) const;
  /// For the user, if there is a speed().
  std::string notice() const;

 private:
  std::map<std::string, double> slowest_;  ///< By platform.
  std::set<std::string> unscaled_;         ///< Batsim's workloads.
  std::optional<double> speed_;
};

}  // namespace egret
