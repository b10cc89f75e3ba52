#pragma once

#include <functional>

#include "models/core/parameter.hpp"
#include "models/site/scheduler_config.hpp"
#include "sim/slurm/remarks.hpp"

namespace egret::slurm {

/// A key of slurm.conf, or an option of SchedulerParameters, that Slurm's scheduler reads. Each is also a parameter.
struct SchedulerSetting {
  using Apply = std::function<void(const Field&, SchedulerConfig&, Remarks&)>;

  const ParameterInfo* parameter;
  Apply apply;

  std::string_view name() const { return std::string_view(parameter->name).substr(parameter->name.find('.') + 1); }
};

/// In the order in which they are to be applied.
const std::vector<SchedulerSetting>& scheduler_settings();

/// Nothing for a QOS's "cluster".
std::optional<SchedulerConfig::PreemptMode> read_preempt_mode(const Field& field, Remarks& remarks);
/// Such as "CPU=1.0,Mem=0.25G,GRES/gpu=2".
TresWeights read_tres_weights(const Field& field, Remarks& remarks);

}  // namespace egret::slurm
