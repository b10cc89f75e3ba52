#pragma once

#include "models/policies/site/controller.hpp"

namespace egret::slurm {

/// Starts the job on the best of these nodes, sleeping ones only if it must. They must have room for it.
void start_on_best(Controller& controller, Candidate& job, const NodeSet& nodes);

/// Is told Slurm's reason for each job that the pass looks at and leaves waiting.
using ReasonListener = std::function<void(const Candidate& job, std::string_view reason)>;

/// Slurm's main scheduler: it starts jobs in order, and a job that finds its nodes busy closes its partition and that
/// partition's nodes. Returns false if a depth, which a full pass does not have, made it leave out any job.
bool run_main_pass(Controller& controller, bool is_full, const ReasonListener& listener);

/// Slurm's backfill scheduler: in order, it starts each job that delays no earlier one, and reserves whole nodes for
/// the others. `resolution` has the times to which reservations are rounded down. Returns a time before which
/// another pass will start no job unless something happens.
Seconds run_backfill_pass(Controller& controller, const Timer& resolution);

}  // namespace egret::slurm
