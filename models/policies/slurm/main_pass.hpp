#pragma once

#include <functional>

#include "models/policies/slurm/controller.hpp"

namespace egret::slurm {

/// Is told Slurm's reason for each job that the pass looks at and leaves waiting.
using ReasonListener = std::function<void(const Candidate& job, std::string_view reason)>;

/// Slurm's main scheduler: it starts jobs in order, and a job that finds its nodes busy closes its partition and that
/// partition's nodes. Returns false if a depth, which a full pass does not have, made it leave out any job.
bool run_main_pass(Controller& controller, bool is_full, const ReasonListener& listener);

}  // namespace egret::slurm
