#include "sim/simgrid/simulation.hpp"

#include <simgrid/plugins/energy.h>

#include <simgrid/s4u/Engine.hpp>

#include "sim/external/user_program.hpp"
#include "sim/simgrid/gradient/gradient.hpp"
#include "sim/simgrid/jobs/executions.hpp"

namespace egret {
namespace {

const Parameter<bool> kEnergyCheck(
    {.name = "energy.check",
     .help = "Also run SimGrid's energy plugin, and report its total as energy.simgrid. For "
             "workloads of programs on JSON platforms.",
     .fallback = false});

/// SimGrid's energy plugin, which sees only hosts that are made after it, and only jobs that compute in SimGrid.
class EnergyCheck final : public Extension {
 public:
  EnergyCheck(World& world, Hosts& hosts) : hosts_(hosts) {
    if (!world.workload().programs || hosts.engine().get_host_count() > 0)
      throw InputError("energy.check needs a workload of programs and a JSON platform; leave it out");
    sg_host_energy_plugin_init();
  }

  void report(Outcome& outcome) override {
    double joules = 0;
    for (NodeId node = 0; node < hosts_.platform().cluster().node_count(); ++node)
      joules += sg_host_get_consumed_energy(hosts_.host(node));
    outcome.metrics["energy.simgrid"] = joules;
  }

 private:
  Hosts& hosts_;
};

}  // namespace

Simulation::Simulation(const RunSpec& spec, Inputs& inputs, const PolicyEntry& policy)
    : hosts_(Hosts::of(inputs.platform)), world_(spec, inputs, policy.traits), loop_(*hosts_, world_.clock()) {
  if (spec.settings.get(kEnergyCheck)) world_.emplace<EnergyCheck>(*hosts_);
  add_executions();
  world_.assemble([this] { return make_gradient_placement(world_, loop_); });
  world_.adopt([&](PolicyContext& context) { return policy.make_for(context); }, this);
}

void Simulation::add_executions() {
  const Workload& workload = world_.workload();
  auto activities = std::make_unique<Activities>(loop_, world_.network);
  if (workload.programs) world_.add_execution(make_program_execution(world_, *activities));
  if (workload.profiles) world_.add_execution(make_batsim_execution(world_, *activities));
  if (workload.is_log()) add_logged_execution(world_, make_communication(world_, *activities));
  if (workload.programs || world_.platform.runs_tasks()) world_.add(std::move(activities));
}

Hunters& Simulation::start_hunters(gradient::Search search) { return add_hunters(world_, loop_, search); }

void Simulation::measure_allocations() {
  world_.platform.prepare_routes();
  add_allocation_metrics(world_);
}

std::unique_ptr<Policy> Simulation::connect_external_policy() { return make_external_policy(world_); }

std::unique_ptr<Policy> Simulation::connect_agent(PolicyContext& context) { return make_agent_policy(world_, context); }

Outcome Simulation::run(const ProgressListener& progress) {
  constexpr std::size_t kJobsPerProgressReport = 256;
  const std::size_t jobs = world_.workload().jobs.size();
  loop_.run_actor([&] {
    for (std::size_t reported = 0; world_.jobs_done() < jobs;) {
      if (!loop_.advance(world_.next_event())) world_.give_up("nothing more can happen");
      world_.settle();
      const std::size_t done = world_.jobs_done();
      if (progress && done >= reported + kJobsPerProgressReport) progress(reported = done, jobs);
    }
  });
  return world_.finish();
}

}  // namespace egret
