#include "sim/engine/programs/energy.hpp"

#include <simgrid/plugins/energy.h>

#include <algorithm>
#include <simgrid/s4u/Engine.hpp>

#include "models/core/error.hpp"
#include "models/program/shape.hpp"

namespace egret {
namespace {

const Parameter<bool> kEnergyCheck(
    {.name = "energy.check",
     .help = "Also run SimGrid's energy plugin, and report its total as energy.simgrid. For "
             "workloads of programs on JSON platforms.",
     .fallback = false});

template <class Watts>
double watts_of_cores(const Cluster& cluster, std::span<const CoreRange> cores, Watts per_core) {
  double watts = 0;
  for (const CoreRange& range : cores)
    watts += range.size() * per_core(cluster.classes()[cluster.class_of_core(range.begin)]);
  return watts;
}

}  // namespace

bool EnergyMeter::is_needed(const Scheduler& scheduler) {
  const auto& classes = scheduler.machine().cluster().classes();
  return scheduler.spec().settings.get(kEnergyCheck) ||
         std::ranges::any_of(classes, [](const NodeClass& nodes) { return nodes.busy_watts > 0; });
}

EnergyMeter::EnergyMeter(Scheduler& scheduler)
    : scheduler_(scheduler),
      cluster_(scheduler.machine().cluster()),
      origin_(scheduler.now()),
      asks_simgrid_(scheduler.spec().settings.get(kEnergyCheck)) {
  if (scheduler.workload().programs) simulated_joules_.resize(scheduler.workload().jobs.size());
  // Batsim's delays compute nothing.
  if (scheduler.workload().format == "Batsim") simulated_joules_.assign(scheduler.workload().jobs.size(), 0);
  if (!asks_simgrid_) return;
  // The plugin sees only hosts that are made after it, and only jobs that compute in SimGrid.
  if (!scheduler.workload().programs || scheduler.platform().engine().get_host_count() > 0) {
    throw InputError("energy.check needs a workload of programs and a JSON platform; leave it out");
  }
  sg_host_energy_plugin_init();
}

void EnergyMeter::set_active_joules(JobId job, double joules) { simulated_joules_[job] = joules; }

double EnergyMeter::active_joules(JobId job, const Outcome& outcome) const {
  if (!simulated_joules_.empty() && simulated_joules_[job]) return *simulated_joules_[job];
  const JobRecord& record = outcome.records[job];
  return record.run_time * watts_of_cores(cluster_, outcome.cores(record), program::active_watts_per_core);
}

void EnergyMeter::on_job_event(JobEvent event, const JobRequest& job, std::string_view /*reason*/) {
  if (event == JobEvent::kRequeued) lost_joules_ += active_joules(job.id, scheduler_.outcome());
}

void EnergyMeter::on_node_change(NodeId node, bool up) {
  if (!up) {
    down_since_[node] = scheduler_.now();
    return;
  }
  const Seconds outage = scheduler_.now() - down_since_.extract(node).mapped();
  saved_joules_ += outage * cluster_.classes()[cluster_.class_of_node(node)].idle_watts;
}

double EnergyMeter::idle_joules() const {
  double joules = -saved_joules_;
  for (const NodeClass& nodes : cluster_.classes())
    joules += nodes.count * nodes.idle_watts * (scheduler_.now() - origin_);
  for (const auto& [node, since] : down_since_) {
    joules -= (scheduler_.now() - since) * cluster_.classes()[cluster_.class_of_node(node)].idle_watts;
  }
  return joules;
}

void EnergyMeter::report(Outcome& outcome) {
  std::vector<double>& by_job = outcome.columns["energy"];
  by_job.resize(outcome.records.size());
  double of_jobs = 0;
  double total = idle_joules() + lost_joules_;
  for (JobId job = 0; job < by_job.size(); ++job) {
    const JobRecord& record = outcome.records[job];
    if (!record.ran()) continue;
    const double active = active_joules(job, outcome);
    by_job[job] =
        active + record.run_time * watts_of_cores(cluster_, outcome.cores(record), program::idle_watts_per_core);
    of_jobs += by_job[job];
    total += active;
  }
  outcome.metrics["energy.total"] = total;
  outcome.metrics["energy.jobs"] = of_jobs;
  if (!asks_simgrid_) return;
  double by_simgrid = 0;
  for (NodeId node = 0; node < cluster_.node_count(); ++node)
    by_simgrid += sg_host_get_consumed_energy(scheduler_.platform().host(node));
  outcome.metrics["energy.simgrid"] = by_simgrid;
}

}  // namespace egret
