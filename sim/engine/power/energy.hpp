#pragma once

#include "models/power/meter.hpp"
#include "sim/engine/scheduler.hpp"

namespace egret {

/// The run's meter, with SimGrid's energy plugin beside it if the user asks for that.
class EnergyMeter final : public power::Meter {
 public:
  static bool is_needed(const Scheduler& scheduler);

  /// For a workload of programs, make it before the network is built.
  explicit EnergyMeter(Scheduler& scheduler);

  void report(Outcome& outcome) override;

 private:
  Platform& platform_;
  bool asks_simgrid_;
};

}  // namespace egret
